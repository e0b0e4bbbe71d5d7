package landing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// personsDeeds are taken between runs. During one, a new uncommitted file could
// not be told from the model's.
var personsDeeds = []deed{
	{"person edits the agent's notes", 4, func(w *world, _ *repo, n int) {
		w.addLine(w.agent, pick(n, "memory/HOT.md", "goals/"+w.next("goal")+".md"))
	}},
	{"person leaves a file unfinished", 8, func(w *world, _ *repo, n int) {
		path := pick(n, w.next("draft"), sharedFile, "drafts/"+w.next("draft"))
		w.addLine(w.code, path).unfinished = true
		if n%4 == 0 {
			w.try(w.code, "git add "+path)
		}
	}},
	{"person leaves an ignored file", 1, func(w *world, _ *repo, _ int) {
		w.addLine(w.code, w.next("settings")+".local").unfinished = true
	}},
	{"person stashes a file", 2, func(w *world, _ *repo, _ int) {
		path := w.next("draft")
		w.addLine(w.code, path).unfinished = true
		w.try(w.code, "git stash -qu -- "+path)
	}},
	{"person finishes their files", 2, func(w *world, _ *repo, _ int) {
		files := inFiles(w.code.dir)
		for _, e := range w.editsIn(w.code, func(e *edit) bool { return e.unfinished && files[e.word] }) {
			w.personCommits(w.code, e.path)
		}
	}},
	{"person returns to main", 3, func(w *world, r *repo, _ int) { w.try(r, "git switch -q main") }},
	{"person fetches or pulls", 2, func(w *world, r *repo, n int) {
		w.try(r, pick(n, "git fetch -q --prune", `test "$(git branch --show-current)" = main
			git pull -q --no-rebase origin "$BRANCH" || git merge --abort`))
	}},
}

var personsDeedsAtAnyTime = []deed{
	{"person commits a file", 2, func(w *world, r *repo, _ int) { w.personCommitsNewFile(r) }},
	{"person works on a side branch", 3, func(w *world, r *repo, n int) {
		if w.try(r, "git switch -qc "+w.next("side")) {
			w.personCommitsNewFile(r)
			w.try(r, pick(n, "true", "git switch -q main", "git switch -q main"))
		}
	}},
	{"person goes on with an unfinished file", 1, func(w *world, _ *repo, n int) {
		files := inFiles(w.code.dir)
		drafts := w.editsIn(w.code, func(e *edit) bool { return e.unfinished && !e.unseen && files[e.word] })
		if len(drafts) > 0 {
			w.addLine(w.code, pick(n, drafts...).path).unfinished = true
		}
	}},
}

func (w *world) personCommitsNewFile(r *repo) {
	path := w.next("feature")
	e := w.addLine(r, path)
	e.unfinished = true
	if w.personCommits(r, path) {
		e.unseen = false
		return
	}
	// Git refuses during a merge, and the person gives up.
	w.try(r, "git rm -qf --ignore-unmatch "+path+"; rm -f "+path)
	e.discarded = true
}

// personCommits commits a file as it is. On the agent's branch, that finishes all that it holds.
func (w *world) personCommits(r *repo, path string) bool {
	earlier := wordsIn(w.history(r, ".git", `"HEAD^{tree}"`))
	if !w.try(r, fmt.Sprintf("git add -- %s; git commit -qm Mine -- %[1]s", path)) {
		return false
	}
	onMain := w.mustRun(r, "git branch --show-current") == "main"
	committed := wordsIn(w.read(r, path))
	for _, e := range w.editsIn(r, func(e *edit) bool { return committed[e.word] }) {
		e.handled = true
		e.unfinished = e.unfinished && !onMain
		e.removed = e.removed && (earlier[e.word] || !onMain) // they may put back what they removed
	}
	return true
}

// powerCuts leave a file empty, as one does that was written but not synced.
var powerCuts = []deed{
	{"a power cut empties a file of git's", 2, func(w *world, r *repo, n int) {
		w.cutPower(filepath.Join(r.dir, ".git", pick(n, "index", "refs/heads/main", "refs/remotes/origin/main")))
	}},
	{"a power cut empties a state file", 1, func(w *world, _ *repo, n int) {
		files, err := filepath.Glob(w.openAgent(nil).Config.StateDir + "/*.json")
		must(w.t, err)
		w.cutPower(pick(n, files...))
	}},
}

// cutPower empties a file. The agent is the first to run when the machine is back.
func (w *world) cutPower(file string) {
	w.t.Logf("      %s", strings.TrimPrefix(file, w.root))
	if os.Truncate(file, 0) == nil {
		w.run(nil)
	}
}
