package lookup_test

import (
	"testing"

	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestByID(t *testing.T) {
	find := func(ref string) (string, error) {
		return lookup.ByID([]string{"abc-1", "abc", "abd-2"}, func(id string) string { return id }, ref, "action")
	}
	for ref, want := range map[string]string{"abc": "abc", "ABD": "abd-2", "-1": "abc-1"} {
		got, err := find(ref)
		testenv.Must(t, err)
		testenv.Equal(t, ref, got, want)
	}
	for ref, want := range map[string]string{
		"":   `there is no action ""`,
		"c-": `there is no action "c-"`,
		"ab": "fits more than one action: abc-1, abc, abd-2",
	} {
		_, err := find(ref)
		testenv.Fails(t, err, want)
	}
}
