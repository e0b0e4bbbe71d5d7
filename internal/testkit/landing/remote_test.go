package landing

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// remotesDeeds are what people do to a remote from elsewhere.
var remotesDeeds = []deed{
	{"remote gains a commit", 4, func(w *world, r *repo, _ int) { w.pushFromElsewhere(r, "true") }},
	{"remote is rewound", 1, func(w *world, r *repo, n int) {
		w.forcePush(r, func() {
			w.try(r, fmt.Sprintf(`git update-ref "refs/heads/$BRANCH" "$BRANCH~%d"`, 1+n%2), "GIT_DIR="+r.remote)
		})
	}},
	{"remote is rewritten", 2, func(w *world, r *repo, n int) {
		dropLastButOne := "git rebase -q --onto HEAD~2 HEAD~1"
		w.forcePush(r, func() { w.pushFromElsewhere(r, pick(n, "git reset -q --hard HEAD~1", dropLastButOne)) })
	}},
	{"remote's branch is deleted or renamed", 1, func(w *world, r *repo, n int) {
		if n%2 == 0 {
			w.try(r, `git update-ref -d "refs/heads/$BRANCH"`, "GIT_DIR="+r.remote)
			return
		}
		name := w.next("trunk")
		if w.try(r, `git rev-parse -q --verify "$BRANCH"; git branch -m "$BRANCH" `+name, "GIT_DIR="+r.remote) {
			r.remoteBranch = name
		}
	}},
	{"remote refuses pushes", 1, func(w *world, r *repo, _ int) {
		must(w.t, os.WriteFile(refusingHook(r), []byte("#!/bin/sh\necho down for maintenance\nexit 1\n"), 0o755))
	}},
}

func refusingHook(r *repo) string { return filepath.Join(r.remote, "hooks", "pre-receive") }

// pushFromElsewhere clones the remote, runs a script, adds a file, and pushes by force.
func (w *world) pushFromElsewhere(r *repo, script string) {
	clone := filepath.Join(w.root, "elsewhere")
	must(w.t, os.RemoveAll(clone))
	name := w.next("upstream")
	w.try(r, fmt.Sprintf(`git clone -q -b "$BRANCH" "$REMOTE" %s; cd %[1]s; %s
		echo %s >%[3]s; git add -A; git commit -qm %[3]s; git push -qf origin "HEAD:$BRANCH"`, clone, script, name))
}

// forcePush notes which edits a rewrite takes out of the remote's history.
func (w *world) forcePush(r *repo, rewrite func()) {
	before := wordsIn(w.onRemote(r))
	commitsBefore := w.commitsOnRemote(r)
	rewrite()
	commitsAfter := w.commitsOnRemote(r)
	lost := slices.DeleteFunc(commitsBefore, func(commit string) bool { return slices.Contains(commitsAfter, commit) })
	after := wordsIn(w.onRemote(r))
	for _, e := range w.edits {
		if e.repo == r && before[e.word] && !after[e.word] {
			w.t.Logf("      %s is removed", e.word)
			e.removed = true
			e.removedWith = lost
		}
	}
}

func (w *world) commitsOnRemote(r *repo) []string {
	return strings.Fields(w.mustRun(r, `git --git-dir "$REMOTE" rev-list --all`))
}
