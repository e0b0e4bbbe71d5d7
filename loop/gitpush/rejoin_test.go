package gitpush_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// private is what a person removes from the remote.
const private = "PRIVATE: the customers\n"

// newOriginRig is like newRig for a remote that is a folder, and is named origin.
func newOriginRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{
		Pusher: gitpush.Pusher{Dir: testenv.Repo(t, "a", "1\n")},
		t:      t,
		remote: testenv.Dir(t),
		it:     &boucle.Iteration{Record: boucle.Record{Agent: "keeper"}, State: boucle.NewState(t.TempDir())},
	}
	r.inRemote("init", "--bare")
	r.git("remote", "add", "origin", r.remote)
	r.pushSends()
	return r
}

func (r *rig) inRemote(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.remote, args...)
}

// personRewinds takes the last commit off a branch of the remote.
func (r *rig) personRewinds(branch string) {
	r.t.Helper()
	r.inRemote("update-ref", "refs/heads/"+branch, branch+"~")
}

// pushesWhatIsThenRemoved has a person replace the agent's last commit with their own.
func (r *rig) pushesWhatIsThenRemoved() {
	r.t.Helper()
	r.commit("customers.csv", private)
	r.pushSends()
	r.personRewinds("main")
	r.personPushes("main", "theirs", "1")
}

func (r *rig) rejoin() gitpush.Rejoined {
	r.t.Helper()
	before := r.inRemote("for-each-ref")
	result, err := r.Rejoin(r.t.Context(), r.it)
	testenv.Must(r.t, err)
	testenv.Equal(r.t, "the remote", r.inRemote("for-each-ref"), before)
	return result
}

// isStopped checks that neither a pull nor a push changes anything, and that both ask for a person.
func (r *rig) isStopped(parts ...string) {
	r.t.Helper()
	before := r.bothSides()
	testenv.Contains(r.t, r.pull(), parts...)
	testenv.Equal(r.t, "the repositories", r.bothSides(), before)
	failure := r.pushFails(append(parts, "gitpush.Pusher.Rejoin")...)
	testenv.Equal(r.t, "needs a person", failure.NeedsPerson, true)
}

// goesOnWithout checks that the work goes out to branch, and that no commit there has the private text.
func (r *rig) goesOnWithout(branch string) {
	r.t.Helper()
	testenv.Equal(r.t, "problems", r.pull(), "[]")
	r.pushSends()
	testenv.Equal(r.t, "the work", r.onRemote(branch+":work"), "unpushed")
	testenv.Lacks(r.t, r.inRemote("log", "-p", "-m", branch), "PRIVATE")
}

func TestWhatWasRemovedStaysOffTheRemote(t *testing.T) {
	meanwhile := map[string][]string{
		"nothing":          nil,
		"a fetch":          {"fetch --prune"},
		"a pull":           {"pull --no-rebase --no-edit origin main"},
		"a rebase":         {"fetch", "rebase origin/main"},
		"a soft reset":     {"fetch", "reset --soft origin/main", "commit -m Squashed"},
		"a rebase and rm":  {"fetch", "rebase origin/main", "rm customers.csv", "commit -m Remove"},
		"a rename":         {"mv customers.csv clients.csv", "commit -m Rename"},
		"git's clean-up":   {"fetch", "reflog expire --expire=now --all", "gc --prune=now"},
		"a name for a URL": {"remote rename origin upstream"},
	}
	for name, commands := range meanwhile {
		for _, noticedFirst := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, noticed first: %t", name, noticedFirst), func(t *testing.T) {
				r := newOriginRig(t)
				r.pushesWhatIsThenRemoved()
				r.commit("work", "unpushed")
				if noticedFirst {
					r.pushFails("rewritten or rewound")
				}
				for _, command := range commands {
					r.git(strings.Fields(command)...)
				}
				if name == "a name for a URL" {
					r.URL = "file://" + r.remote
				}
				r.isStopped("the history of main was rewritten or rewound")

				head := r.git("rev-parse", "HEAD")
				testenv.Equal(t, "what is kept", r.git("rev-parse", r.rejoin().Kept), head)
				testenv.Equal(t, "status", r.git("status", "--short"), "")
				r.goesOnWithout("main")
			})
		}
	}
}

func TestARewindIsNoticedWithNothingToPush(t *testing.T) {
	r := newRig(t)
	r.commit("customers.csv", private)
	r.pushSends()
	r.personRewinds("main")
	r.isStopped("rewritten or rewound")
	kept := r.rejoin().Kept
	testenv.Absent(t, r.Dir, "customers.csv")
	r.pushSendsNothing()
	testenv.Equal(t, "a second rejoin", r.rejoin().Commit, "")

	// The commit stays out, however much later it comes back.
	r.commit("b", "1")
	r.pushSends()
	r.git("merge", "--no-edit", kept)
	r.commit("work", "unpushed")
	r.isStopped("rewritten or rewound")
	r.rejoin()
	r.goesOnWithout("main")
}

func TestARewindDuringTheChecksIsNotUndone(t *testing.T) {
	r := newOriginRig(t)
	r.commit("customers.csv", private)
	r.pushSends()
	first := r.git("rev-parse", "HEAD~")
	r.commit("work", "unpushed")
	r.Verify = []string{fmt.Sprintf("git -C %q update-ref refs/heads/main %s", r.remote, first)}
	_, err := r.Push(t.Context(), r.it)
	testenv.Fails(t, err, "rewritten or rewound")
	testenv.Equal(t, "the remote", r.inRemote("rev-parse", "main"), first)
}

func TestOtherWaysOnFromARemoval(t *testing.T) {
	t.Run("the commit is put back", func(t *testing.T) {
		r := newOriginRig(t)
		r.pushesWhatIsThenRemoved()
		r.pushFails("put that commit back")
		r.inRemote("update-ref", "refs/heads/main", r.git("rev-parse", "HEAD"))
		r.commit("b", "1")
		r.pushSends()
	})
	t.Run("the checkout is reset by hand", func(t *testing.T) {
		r := newOriginRig(t)
		r.pushesWhatIsThenRemoved()
		r.isStopped("rewritten")
		r.git("fetch")
		r.git("reset", "--hard", "origin/main")
		r.commit("work", "unpushed", "customers.csv", "Another text under that name\n")
		r.goesOnWithout("main")
	})
	t.Run("the checkout never had the commit", func(t *testing.T) {
		r := newOriginRig(t)
		r.personPushes("main", "customers.csv", private)
		r.git("fetch")
		r.personRewinds("main")
		r.commit("work", "unpushed")
		r.goesOnWithout("main")
	})
}

func TestARemovalThatOnlyTheModelsPullSaw(t *testing.T) {
	r := newOriginRig(t)
	r.personPushes("main", "customers.csv", private)
	r.git("pull", "origin", "main")
	r.personRewinds("main")
	r.git("fetch")
	r.commit("work", "unpushed")
	r.isStopped("rewritten or rewound")
	r.rejoin()
	r.goesOnWithout("main")
}

func TestARemovalBeforeAnUpgrade(t *testing.T) {
	r := newRig(t)
	r.pushesWhatIsThenRemoved()
	// The first release noted nothing but refs/boucle/NAME/BRANCH.
	for ref := range strings.FieldsSeq(r.git("for-each-ref", "--format=%(refname)", "refs/boucle-remote")) {
		r.git("update-ref", "-d", ref)
	}
	r.commit("work", "unpushed")
	r.isStopped("rewritten or rewound")
	r.rejoin()
	r.goesOnWithout("main")
}

func TestRejoinAfterEveryCommitWasRewritten(t *testing.T) {
	r := newOriginRig(t)
	r.commit("agent/notes", "public\n"+private, "log", "first\n"+private)
	r.pushSends()
	clone := testenv.Repo(t, "a", "1\n", "agent/notes", "public\n", "log", "first\n")
	testenv.Git(t, clone, "push", "--force", r.remote, "main")

	// The agent is in a folder of the repository, and its work is outside that too.
	top := r.Dir
	r.commit("work", "unpushed")
	r.commit("log", "first\n"+private+"appended\n", "agent/notes", "public\nChanged "+private)
	r.Dir = filepath.Join(top, "agent")
	result := r.rejoin()
	testenv.Equal(t, "conflicts", fmt.Sprint(result.Conflicts), "[agent/notes]")
	testenv.Contains(t, r.git("show", result.Kept+":agent/notes"), "Changed")
	r.goesOnWithout("main")
	testenv.Equal(t, "the log", r.onRemote("main:log"), "first\nappended")
	testenv.Equal(t, "subjects", r.inRemote("log", "-2", "--format=%s"), "Change log\nChange work")
}

func TestRejoinKeepsUncommittedFiles(t *testing.T) {
	r := newOriginRig(t)
	r.commit("both", "1\n2\n3\n4\n5\n", "clash", "old\n", "deleted", "1", ".gitignore", "*.env\n")
	r.pushSends()
	r.pushesWhatIsThenRemoved()
	r.personPushes("main", "both", "theirs\n2\n3\n4\n5\n", "clash", "theirs\n", ".gitignore", "", "x.env", "theirs")
	r.commit("work", "unpushed")

	untouched := map[string]string{"a": "edited", "staged": "new", "my copy*": private, "y.env": "ignored"}
	for name, content := range untouched {
		testenv.Write(t, r.Dir, name, content)
	}
	r.git("add", "staged")
	testenv.Must(t, os.Remove(filepath.Join(r.Dir, "deleted")))
	testenv.Write(t, r.Dir, "both", "1\n2\n3\n4\nmine\n", "clash", "mine\n", "x.env", "mine")

	result := r.rejoin()
	for name, content := range untouched {
		testenv.Equal(t, name, testenv.Read(t, r.Dir, name), content)
	}
	testenv.Absent(t, r.Dir, "deleted")
	testenv.Equal(t, "what is staged", r.git("diff", "--cached", "--name-only"), "staged")
	testenv.Equal(t, "the merged edit", testenv.Read(t, r.Dir, "both"), "theirs\n2\n3\n4\nmine\n")
	testenv.Equal(t, "conflicts", fmt.Sprint(result.EditConflicts), "[clash x.env]")
	for _, name := range result.EditConflicts {
		testenv.Equal(t, "the kept "+name, r.git("show", result.KeptEdits+":"+name), "mine")
	}
	r.goesOnWithout("main")
	testenv.Lacks(t, r.inRemote("log", "-p"), "mine", "edited")
}

func TestRejoinWhereFilesAndFoldersChangePlaces(t *testing.T) {
	r := newOriginRig(t)
	r.commit("x", private, "y/z", private)
	r.pushSends()
	r.personRewinds("main")
	r.personPushes("main", "x/in", "1", "y", "2")
	r.commit("work", "unpushed")

	testenv.Write(t, r.Dir, "y/mine", "untracked")
	_, err := r.Rejoin(t.Context(), r.it)
	testenv.Fails(t, err, "would lose untracked files")
	testenv.Equal(t, "the file in the way", testenv.Read(t, r.Dir, "y/mine"), "untracked")

	testenv.Must(t, os.Remove(filepath.Join(r.Dir, "y/mine")))
	r.rejoin()
	testenv.Equal(t, "status", r.git("status", "--short"), "")
	r.goesOnWithout("main")
}

func TestARejoinThatWasKilledIsFinishedByTheNext(t *testing.T) {
	r := newOriginRig(t)
	r.pushesWhatIsThenRemoved()
	r.commit("work", "unpushed")
	// The branch moves last, so this is what a kill just before that leaves.
	r.git("reset", "--soft", r.rejoin().Kept)
	r.isStopped("rewritten")
	r.rejoin()
	testenv.Equal(t, "status", r.git("status", "--short"), "")
	r.goesOnWithout("main")
}

func TestABranchThatIsGone(t *testing.T) {
	for _, pullRequest := range []bool{false, true} {
		t.Run(fmt.Sprint("renamed, with pull requests: ", pullRequest), func(t *testing.T) {
			r := newRig(t)
			r.PullRequest = pullRequest
			r.inRemote("branch", "-m", "main", "trunk")
			r.commit("work", "unpushed")
			r.isStopped("main was deleted or renamed", `set gitpush.Pusher.Branch = "trunk"`)
			r.Branch = "trunk"
			r.pushSends()
			testenv.Equal(t, "main", r.inRemote("branch", "--list", "main"), "")
		})
	}
	t.Run("renamed and rewound", func(t *testing.T) {
		r := newRig(t)
		r.commit("customers.csv", private)
		r.pushSends()
		r.personRewinds("main")
		r.inRemote("branch", "-m", "main", "trunk")
		r.commit("work", "unpushed")
		r.rejoin() // by mistake, before the new name is set
		r.Branch = "trunk"
		r.isStopped("rewritten or rewound")
		r.rejoin()
		r.goesOnWithout("trunk")
	})
	t.Run("deleted", func(t *testing.T) {
		r := newOriginRig(t)
		r.inRemote("update-ref", "-d", "refs/heads/main")
		r.git("fetch", "--prune")
		r.commit("work", "unpushed")
		r.isStopped("The remote is empty")
		testenv.Equal(t, "recreate", r.rejoin().Recreate, true)
		r.goesOnWithout("main")
	})
	t.Run("with its repository", func(t *testing.T) {
		r := newOriginRig(t)
		testenv.Must(t, os.RemoveAll(r.remote))
		r.commit("work", "unpushed")
		_, err := r.Push(t.Context(), r.it)
		testenv.Fails(t, err, "the remote was not found", "Rejoin", "does not appear to be a git repository")
		testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)

		r.git("init", "--bare", r.remote)
		r.isStopped("The remote is empty")
		r.rejoin()
		r.goesOnWithout("main")
	})
}

func TestFirstPushesAreNoRemovals(t *testing.T) {
	r := newOriginRig(t)
	r.Branch = "new"
	r.commit("b", "1")
	r.pushSends()

	// Both the agent and a clone that has never run are given an empty remote.
	clone := testenv.Dir(t)
	testenv.Git(t, clone, "clone", r.remote, ".")
	r.Branch = ""
	for _, dir := range []string{r.Dir, clone} {
		r.Dir = dir
		r.remote = testenv.Dir(t)
		r.inRemote("init", "--bare")
		r.git("remote", "set-url", "origin", r.remote)
		r.pushSends()
	}
}

func TestARemoteWithAMirrorThatIsBehind(t *testing.T) {
	r := newOriginRig(t)
	mirror := testenv.Dir(t)
	testenv.Git(t, mirror, "init", "--bare")
	r.git("remote", "set-url", "--add", "origin", mirror)
	r.commit("b", "1")
	testenv.Equal(t, "the mirror", r.pushSends().Commit, testenv.Git(t, mirror, "rev-parse", "main"))
}

func TestRemovalsUnderPullRequests(t *testing.T) {
	const work = "boucle/keeper"
	t.Run("from the base, with one open", func(t *testing.T) {
		r := newRig(t)
		r.commit("customers.csv", private)
		r.pushSends()
		r.PullRequest = true
		r.commit("offered", "1")
		r.pushSends()
		r.personPushes(work, "review", "1")
		r.personRewinds("main")
		r.commit("work", "unpushed")
		r.isStopped("the history of main")
		r.rejoin()
		r.goesOnWithout(work)
		testenv.Equal(t, "files", r.inRemote("ls-tree", "--name-only", work), "a\noffered\nreview\nwork")
		testenv.Equal(t, "pull requests", len(r.hub.Pulls), 1)
	})
	t.Run("from the work branch", func(t *testing.T) {
		r := newRig(t)
		r.PullRequest = true
		r.commit("offered", "1")
		r.commit("customers.csv", private)
		r.pushSends()
		r.personRewinds(work)
		r.commit("work", "unpushed")
		r.isStopped("the history of " + work)
		r.rejoin()
		r.goesOnWithout(work)
		testenv.Equal(t, "files", r.inRemote("ls-tree", "--name-only", work), "a\noffered\nwork")
	})
	for _, how := range []string{"merge", "squash", "rebase"} {
		for _, pulled := range []bool{false, true} {
			t.Run(fmt.Sprintf("of a %s, pulled: %t", how, pulled), func(t *testing.T) {
				r := newRig(t)
				r.PullRequest = true
				r.commit("customers.csv", private)
				r.pushSends()
				r.hub.Close(1, how)
				if pulled {
					r.pull()
				}
				r.personRewinds("main")
				r.commit("work", "unpushed")
				r.hub.Do(func() { r.hub.Pulls[0].HidesResult = how == "rebase" })
				r.isStopped("the history of main")
				r.rejoin()
				r.goesOnWithout(work)
			})
		}
	}
}

func TestPushedCommitsThatAreChangedHere(t *testing.T) {
	cases := map[string]struct {
		change func(*rig)
		want   string
	}{
		"amended": {want: "amended", change: func(r *rig) {
			testenv.Write(r.t, r.Dir, "a", "amended\n")
			r.git("commit", "-a", "--amend", "-m", "Amended")
		}},
		"reset": {want: "pushed", change: func(r *rig) { r.git("reset", "--hard", "HEAD~") }},
		"reset and done again": {want: "again", change: func(r *rig) {
			r.git("reset", "--hard", "HEAD~")
			r.commit("a", "again\n")
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newOriginRig(t)
			r.commit("a", "pushed\n", "b", "pushed")
			pushed := r.pushSends().Commit
			r.personPushes("main", "theirs", "1")
			c.change(r)
			_, err := r.Push(t.Context(), r.it)
			testenv.Must(t, err)
			testenv.Contains(t, fmt.Sprint(r.it.Problems), "already pushed to main were amended or reset")
			r.inRemote("merge-base", "--is-ancestor", pushed, "main")
			testenv.Equal(t, "the file that both changed", r.onRemote("main:a"), c.want)
			testenv.Equal(t, "files", r.inRemote("ls-tree", "--name-only", "main"), "a\nb\ntheirs")
			testenv.Equal(t, "HEAD", r.git("rev-parse", "HEAD"), r.inRemote("rev-parse", "main"))
			testenv.Equal(t, "later problems", r.pull(), "[]")
		})
	}
}
