package actionid_test

import (
	"strconv"
	"testing"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle/internal/actionid"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// Services keep the ids that they were sent, so a seed's id may never change.
func TestIDsAreStable(t *testing.T) {
	testenv.Equal(t, "id", actionid.New("seed"), "19b25856-e1c1-40ca-834c-ffc8ae8a99c4")
}

func TestIDsAreVersion4AndRecognised(t *testing.T) {
	for seed := range 20 {
		id := actionid.New(strconv.Itoa(seed))
		parsed, err := uuid.Parse(id)
		testenv.Must(t, err)
		testenv.Equal(t, "version", parsed.Version(), 4)
		testenv.Equal(t, "variant", parsed.Variant(), uuid.RFC4122)
		testenv.Equal(t, "ours", actionid.Ours(id), true)
	}
}

func TestOtherIDsAreNotOurs(t *testing.T) {
	for _, id := range []string{"", "ENG-12", "f47ac10b-58cc-4372-a567-0e02b2c3d479"} {
		testenv.Equal(t, id, actionid.Ours(id), false)
	}
}
