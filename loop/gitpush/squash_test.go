package gitpush_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// offered returns the subjects of the open pull request's commits, merges aside.
func (r *rig) offered() string {
	r.t.Helper()
	return r.inRemote("log", "--reverse", "--no-merges", "--format=%s", "main..boucle/keeper")
}

func TestEachPullRequestHoldsOnlyItsOwnCommits(t *testing.T) {
	cases := []struct {
		how         string
		hidesResult bool
	}{
		{how: "merge"},
		{how: "squash"},
		{how: "squash and delete", hidesResult: true},
		{how: "rebase", hidesResult: true},
		{how: "rebase and delete"},
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t)
			r.PullRequest = true
			for number := 1; number <= 3; number++ {
				// The second round's work is made before the agent has pulled.
				if number != 2 {
					testenv.Equal(t, "problems", r.pull(), "[]")
				}
				own := fmt.Sprint("own", number)
				r.commit("a", own+"\n")
				r.commit(own, "1")
				testenv.Contains(t, r.pushSends().URL, fmt.Sprint("/pull/", number))
				testenv.Equal(t, "the commits", r.offered(), "Change a\nChange "+own)
				testenv.Equal(t, "HEAD", r.git("rev-parse", "HEAD"), r.inRemote("rev-parse", "boucle/keeper"))

				r.hub.Do(func() { r.hub.Pulls[number-1].HidesResult = c.hidesResult })
				r.hub.Close(number, c.how)
				r.personPushes("main", "theirs", own)
			}
			r.pushSendsNothing()
			testenv.Equal(t, "HEAD", r.git("rev-parse", "HEAD"), r.inRemote("rev-parse", "main"))
			testenv.Equal(t, "problems", fmt.Sprint(r.it.Problems), "[]")
		})
	}
}

// newSquashedRig returns a rig whose first pull request, which wrote the file f, has been squashed.
func newSquashedRig(t *testing.T) *rig {
	r := newRig(t)
	r.PullRequest = true
	r.commit("f", "1\n2\n3\n4\n5\n")
	r.pushSends()
	r.hub.Close(1, "squash")
	return r
}

func TestWorkAfterASquashFollowsARename(t *testing.T) {
	r := newSquashedRig(t)
	r.hub.Do(func() { r.hub.Pulls[0].HidesResult = true })
	clone := testenv.Dir(t)
	testenv.Git(t, clone, "clone", r.remote, ".")
	testenv.Git(t, clone, "mv", "f", "g")
	testenv.Git(t, clone, "commit", "-m", "Rename")
	testenv.Git(t, clone, "push")
	r.commit("f", "1\n2\n3\n4\nours\n")
	r.pushSends()
	testenv.Equal(t, "the renamed file", r.onRemote("boucle/keeper:g"), "1\n2\n3\n4\nours")
	testenv.Equal(t, "the commits", r.offered(), "Change f")
}

func TestAConflictAfterASquashIsResolvedAsAdvised(t *testing.T) {
	for _, hidesResult := range []bool{false, true} {
		t.Run(fmt.Sprint(hidesResult), func(t *testing.T) {
			r := newSquashedRig(t)
			r.hub.Do(func() { r.hub.Pulls[0].HidesResult = hidesResult })
			r.personPushes("main", "f", "theirs\n")
			r.commit("f", "ours\n")
			r.pushFails("conflict in f", "git merge refs/boucle/origin/main")
			r.git("merge", "-X", "ours", "--no-edit", "refs/boucle/origin/main")
			r.pushSends()
			testenv.Equal(t, "the file", r.onRemote("boucle/keeper:f"), "ours")
			testenv.Equal(t, "commits", r.inRemote("rev-list", "--count", "main..boucle/keeper"), "1")
		})
	}
}

func TestAnEditThatKeepsTheWorkTreeFromMovingAfterASquash(t *testing.T) {
	r := newSquashedRig(t)
	r.personPushes("main", "a", "theirs\n")
	testenv.Write(t, r.Dir, "a", "a person's edit")
	for _, name := range []string{"b", "c"} {
		testenv.Write(t, r.Dir, name, "1")
		r.git("add", name)
		r.git("commit", "-m", "Add "+name)
		r.pushSends()
	}
	testenv.Equal(t, "the edit", testenv.Read(t, r.Dir, "a"), "a person's edit")
	testenv.Equal(t, "the commits", r.offered(), "Add b\nAdd c")
}

func TestWhatIsAddedToAMergedWorkBranchIsNotLost(t *testing.T) {
	r := newSquashedRig(t)
	r.personPushes("boucle/keeper", "late", "1")
	r.commit("b", "1")
	r.pushSends()
	testenv.Equal(t, "files", r.inRemote("diff", "--name-only", "main", "boucle/keeper"), "b\nlate")
	testenv.Lacks(t, r.offered(), "Change f")
}

func TestAWorkBranchThatMayNotBeReplaced(t *testing.T) {
	r := newSquashedRig(t)
	r.inRemote("config", "receive.denyNonFastForwards", "true")
	r.commit("b", "1")
	failure := r.pushFails("boucle/keeper has to start afresh", "delete it there", "denying non-fast-forward")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
	r.inRemote("branch", "-D", "boucle/keeper")
	r.pushSends()
}
