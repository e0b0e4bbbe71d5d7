package gitpush_test

import (
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// madeUpToken has the form of a GitHub token, and is none.
var madeUpToken = "ghp_" + strings.Repeat("b2", 18)

// unresolved is a file as a conflicting merge leaves it.
var unresolved = strings.Repeat("<", 7) + " ours\n1\n=======\n2\n" + strings.Repeat(">", 7) + " theirs\n"

func (r *rig) scrub() boucle.ScrubResult {
	r.t.Helper()
	results, err := r.Scrub(r.t.Context(), r.it)
	testenv.Must(r.t, err)
	testenv.Equal(r.t, "results", len(results), 1)
	return results[0]
}

// remoteHistory returns every message and change that the remote has.
func (r *rig) remoteHistory() string {
	r.t.Helper()
	return testenv.Git(r.t, r.remote, "log", "--all", "-p", "-m", "--text")
}

func TestWhatMayNotLeaveIsRefusedUntilItIsScrubbed(t *testing.T) {
	t.Parallel()
	tests := map[string]struct{ content, found, wayOut string }{
		"a secret":     {madeUpToken, "a GitHub token in a", "gitpush.Pusher.AllowSecrets"},
		"a large file": {strings.Repeat("z", 101), "101 bytes (over the limit of 100 bytes) in a", "MaxFileBytes"},
		"a conflict":   {unresolved, "conflict markers in a", "conflict-marker-size"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.MaxFileBytes = 100
			r.commit("a", test.content, "at the limit", strings.Repeat("y", 100))
			r.commit("a", "fixed\n")
			failure := r.pushFails(test.found, "gitpush.Pusher.Scrub", test.wayOut)
			testenv.Equal(t, "needs a person", failure.NeedsPerson, true)

			const about = "--format=%an %ae %ad %cn %cd %B"
			oldTip, oldLog := r.git("rev-parse", "HEAD"), r.git("log", about)
			result := r.scrub()
			testenv.Equal(t, "rebuilt", result.Rebuilt, 2)
			testenv.Equal(t, "removed", strings.Join(result.Removed, ", "), test.found)
			testenv.Equal(t, "kept", r.git("rev-parse", result.Kept), oldTip)
			testenv.Equal(t, "the log", r.git("log", about), oldLog)
			testenv.Equal(t, "rebuilt a second time", r.scrub().Rebuilt, 0)

			r.pushSends()
			testenv.Equal(t, "the file at first", r.onRemote("main~:a"), "1")
			testenv.Equal(t, "the file at last", r.onRemote("main:a"), "fixed")
			testenv.Equal(t, "its neighbour", len(r.onRemote("main~:at the limit")), 100)
		})
	}
}

func TestScrubHarmsNoUncommittedWork(t *testing.T) {
	r := newRig(t)
	r.commit("key", madeUpToken, "staged", "old", "edited", "old")
	testenv.Write(t, r.Dir, "staged", "half")
	r.git("add", "staged")
	testenv.Write(t, r.Dir, "staged", "whole", "edited", "new", "untracked", "1")

	r.scrub()
	testenv.Equal(t, "status", r.git("status", "--short"), "M edited\nMM staged\n?? key\n?? untracked")
	testenv.Equal(t, "the staged half", r.git("show", ":staged"), "half")
	testenv.Equal(t, "the file on disk", testenv.Read(t, r.Dir, "key"), madeUpToken)
}

func TestScrubKeepsTheOldNameOfARenamedFile(t *testing.T) {
	r := newRig(t)
	r.git("mv", "a", "b")
	r.commit("b", "1\n"+madeUpToken, "c", "work")
	r.scrub()
	r.pushSends()
	testenv.Equal(t, "files", testenv.Git(t, r.remote, "ls-tree", "--name-only", "main"), "a\nc")
}

func TestScrubKeepsAMergeAndWhatOthersPushed(t *testing.T) {
	r := newRig(t)
	r.commit("a", "ours\n", "work", "1")
	r.personPushes("main", "a", "theirs\n")
	r.git("fetch", r.remote, "main")
	r.git("merge", "--no-commit", "-s", "ours", "FETCH_HEAD")
	r.commit("a", unresolved)
	r.git("commit", "--allow-empty", "-m", "Log in with "+madeUpToken)
	r.pushFails("conflict markers in a", "a GitHub token in its message")

	r.scrub()
	r.pushSends()
	testenv.Equal(t, "the person's change", r.onRemote("main:a"), "theirs")
	testenv.Equal(t, "the work", r.onRemote("main:work"), "1")
	testenv.Contains(t, r.remoteHistory(), "Log in with [redacted]")
	testenv.Lacks(t, r.remoteHistory(), madeUpToken, "=======")
}

func TestAScrubThatWasCutShortCanBeRunAgain(t *testing.T) {
	r := newRig(t)
	r.commit("key", madeUpToken, "work", "1")
	// The branch moves last, so this is what a kill just before that leaves.
	r.git("update-ref", "HEAD", r.scrub().Kept)
	r.pushFails("a GitHub token in key")

	r.scrub()
	r.pushSends()
	testenv.Equal(t, "status", r.git("status", "--short"), "?? key")
}

func TestScrubRefusesWhatItWouldMakeWorse(t *testing.T) {
	r := newRig(t)
	r.commit("key", madeUpToken)
	tip := r.git("rev-parse", "HEAD")

	r.git("update-ref", "refs/remotes/backup/main", tip)
	_, err := r.Scrub(t.Context(), r.it)
	testenv.Fails(t, err, "refs/remotes/backup/main says that it was pushed", "update-ref -d")

	r.git("update-ref", "-d", "refs/remotes/backup/main")
	testenv.Write(t, r.Dir, ".git/MERGE_HEAD", tip+"\n")
	_, err = r.Scrub(t.Context(), r.it)
	testenv.Fails(t, err, "in the middle of a merge")
	testenv.Equal(t, "HEAD", r.git("rev-parse", "HEAD"), tip)
}

func TestWhatTheRemoteHasIsNotRefused(t *testing.T) {
	r := newRig(t)
	r.MaxFileBytes = 100
	r.personPushes("main", "key", madeUpToken, "large", strings.Repeat("z", 101), "example", unresolved)
	r.pull()
	r.git("mv", "large", "renamed")
	r.commit("copy", madeUpToken, "example", "An example:\n"+unresolved)
	r.Branch = "new"
	r.pushSends()

	// This commit is on another branch, and has never been fetched.
	other := "ghp_" + strings.Repeat("c3", 18)
	r.personPushes("main", "other", other)
	r.commit("ours", other)
	r.pushSends()
}

func TestAnAttributeLetsConflictMarkersPass(t *testing.T) {
	r := newRig(t)
	r.commit("example", unresolved)
	r.pushFails("conflict markers in example")
	r.commit(".gitattributes", "example conflict-marker-size=32\n")
	r.pushSends()
}
