package gitpush_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAPullRequestDescribesItsCommits(t *testing.T) {
	r := newRig(t)
	r.PullRequest = true
	commit := func(message string) {
		testenv.Write(t, r.Dir, "a", message)
		r.git("commit", "-a", "-m", message)
	}
	commit("Loop iteration: Trim the wick\n\nIt smoked, and this fixes #3.\n\nBoucle-Iteration: 1")
	r.pushSends()
	pull := r.hub.Pulls[0]
	testenv.Contains(t, pull.Body, "- "+r.git("rev-parse", "--short", "HEAD")+" Trim the wick", "fixes issue #3")
	testenv.Lacks(t, pull.Body, "Loop iteration", "Boucle-Iteration")

	// What a person writes around the list stays, and an edit that fails is made up for.
	r.hub.Do(func() { pull.Title, pull.Body = "Theirs", "Before.\n"+pull.Body+"\nAfter." })
	commit("Clean the glass")
	r.hub.FailOnce("/pulls/1", standin.Down)
	r.pushSends()
	testenv.Contains(t, fmt.Sprint(r.it.Problems), "is out of date")
	r.pushSendsNothing()
	testenv.Contains(t, pull.Title+pull.Body, "Theirs", "Before.", "Trim the wick", "Clean the glass", "After.")
	r.hub.TakeCalls()
	r.pushSendsNothing()
	testenv.Lacks(t, strings.Join(r.hub.TakeCalls(), ""), "PATCH")

	// The first release's body gives way, and a person's own does not.
	r.hub.Do(func() {
		pull.Body = "Opened by a Boucle agent. Its later work is added here until this is merged or closed."
	})
	r.pushSendsNothing()
	testenv.Contains(t, pull.Body, "Clean the glass")
	r.hub.Do(func() { pull.Body = "Mine." })
	commit("Fill the tank")
	r.pushSends()
	testenv.Equal(t, "the body", pull.Body, "Mine.")
}
