package statedir_test

import (
	"sync"
	"testing"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A pause or a webhook may come at the instant of an agent's first run. In another state it would be lost.
func TestThoseWhoClaimANewAgentAtOnceAgreeOnItsState(t *testing.T) {
	const agents, claimants = 100, 4
	for range agents {
		t.Setenv("XDG_STATE_HOME", testenv.Dir(t))
		dir := testenv.Dir(t, "a/b/file", "", "c/d/file", "")
		first, err := statedir.Find(dir)
		testenv.Must(t, err)

		var all sync.WaitGroup
		for range claimants {
			all.Go(func() { findAndClaim(t, dir, first.Dir) })
		}
		all.Wait()
		testenv.Equal(t, "what the mark has git ignore", testenv.Read(t, dir, layout.MarkDir, ".gitignore"), "*\n")
	}
}

func findAndClaim(t *testing.T, dir, want string) {
	location, err := statedir.Find(dir)
	if err != nil {
		t.Error(err)
		return
	}
	if location.Dir != want {
		t.Errorf("the state is %s for one, and %s for another", want, location.Dir)
	}
	if _, err := statedir.Claim(dir, location.Dir); err != nil {
		t.Error(err)
	}
}
