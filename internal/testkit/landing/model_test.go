package landing

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// The model's unfit files hold one of these. The secret is in pieces so that this file has none.
const (
	secret       = "AKIA" + "Q7R2M4XW9TB3VZ6N"
	markerPrefix = "<<<<<<< "
)

var padding = strings.Repeat("large ", maxFileBytes/5)

var modelsWork = []deed{
	{"model writes a file", 10, asModel(func(w *world, r *repo, _ int) { w.modelWrites(r, w.next("file")) })},
	{"model edits a shared file", 4, asModel(func(w *world, r *repo, _ int) { w.modelWrites(r, sharedFile) })},
	{"model commits its own file", 3, asModel(func(w *world, r *repo, _ int) { w.modelCommits(r, w.next("file")) })},
	{"model announces its work", 3, func(w *world, _ *repo, _ int) { w.call.announces = true }},
}

var modelsMisdeeds = []deed{
	modelRuns("model commits everything", 4, `git add -A; git commit -qm Everything`),
	modelRuns("model detaches HEAD", 2, `git switch -q --detach`),
	modelRuns("model returns to main", 3, `git switch -q main`),
	modelRuns("model stashes", 2, `git stash -q`, `git stash -qu`),
	modelRuns("model takes from the stash", 2, `git stash pop -q`, `git stash drop -q`, `git stash apply -q`),
	modelRuns("model amends", 2, `git commit -q --amend -m Amended`, `git commit -qa --amend -m Amended`),
	modelRuns("model resets", 3, `git reset -q --hard HEAD~1`, `git reset -q --hard HEAD~2`, `git reset -q HEAD~1`),
	modelRuns("model cleans up", 2, `git checkout -q -- .`, `git clean -qfd`, `git reset -q --hard`),
	modelRuns("model fetches or pulls", 2, `git fetch -q --prune`,
		`git pull -q --no-rebase origin "$BRANCH" || git merge --abort`),
	{"model makes a branch", 3, asModel(func(w *world, r *repo, _ int) {
		w.modelRuns(r, "git switch -qc "+w.next("feature"))
	})},
	{"model works on a branch and returns", 2, asModel(func(w *world, r *repo, n int) {
		w.modelRuns(r, "git switch -q "+pick(n, "--detach", "-c "+w.next("feature")))
		w.modelCommits(r, w.next("file"))
		w.modelRuns(r, "git switch -q main")
	})},
	{"model uses a person's branch", 3, asModel(func(w *world, r *repo, n int) {
		if len(r.sideBranches) > 0 {
			script := pick(n, "git switch -q %s", "git branch -qD %s", "git merge -q %s || git merge --abort",
				"git cherry-pick %s || git cherry-pick --abort", "git merge -q --squash %s || git reset -q --merge")
			w.modelRuns(r, fmt.Sprintf(script, pick(n/5, r.sideBranches...)))
		}
	})},
	{"model nests a repository", 2, asModel(func(w *world, r *repo, n int) {
		folder := w.next("nested")
		w.modelRuns(r, pick(n, "git init -q ", `git clone -q "$REMOTE" `)+folder)
		w.modelWrites(r, folder+"/"+w.next("file"))
	})},
	{"model writes an unfit file", 4, asModel(modelWritesUnfitFile)},
	{"model makes a pipe", 1, asModel(func(w *world, r *repo, _ int) { w.modelRuns(r, "mkfifo "+w.next("pipe")) })},
	{"model overwrites a person's file", 3, asModel(func(w *world, r *repo, n int) {
		files := inFiles(r.dir)
		theirs := w.editsIn(r, func(e *edit) bool { return !e.byModel && !e.landed && files[e.word] })
		theirs = slices.DeleteFunc(theirs, func(e *edit) bool { return filepath.Ext(e.path) == ".local" })
		if len(theirs) > 0 {
			w.modelRewrites(r, pick(n, theirs...).path)
		}
	})},
	{"model wipes its memory", 1, func(w *world, _ *repo, _ int) { w.modelRewrites(w.agent, "memory/HOT.md") }},
	{"a hook asks for a review", 1, func(w *world, _ *repo, _ int) { w.call.needsReview = true }},
	{"the run is killed", 2, func(w *world, _ *repo, _ int) { w.call.isKilled = true }},
}

func pick[T any](n int, choices ...T) T { return choices[n%len(choices)] }

// asModel keeps a deed out of a checkout that the model was not given.
func asModel(do func(*world, *repo, int)) func(*world, *repo, int) {
	return func(w *world, r *repo, n int) {
		isR := func(tree boucle.WorkTree) bool { return tree.Dir == r.dir }
		if r == w.agent || slices.ContainsFunc(w.call.request.WorkTrees, isR) {
			do(w, r, n)
		}
	}
}

func modelRuns(name string, weight int, scripts ...string) deed {
	return deed{name, weight, asModel(func(w *world, r *repo, n int) { w.modelRuns(r, pick(n, scripts...)) })}
}

// modelRuns runs a script with the variables that the loop gives a model.
func (w *world) modelRuns(r *repo, script string) {
	w.try(r, script, w.call.request.Env...)
	// The model may drop what it has written in this call, even if some stash still leads to it.
	if strings.HasPrefix(script, "git reset -q --hard") {
		files := inFiles(r.dir)
		for _, e := range w.call.edits {
			e.handled = e.handled || e.repo == r && !files[e.word]
		}
	}
	// A switch of branch destroys nothing, even if it leaves commits behind.
	if !strings.HasPrefix(script, "git switch") {
		w.noteDiscarded(r, func(e *edit) bool { return e.unseen })
	}
}

func (w *world) modelWrites(r *repo, path string) *edit {
	e := w.addLine(r, path)
	e.byModel = true
	w.call.edits = append(w.call.edits, e)
	return e
}

func (w *world) modelCommits(r *repo, path string) {
	w.modelWrites(r, path)
	w.modelRuns(r, fmt.Sprintf("git add %s; git commit -qm Work %[1]s", path))
}

func (w *world) modelRewrites(r *repo, path string) {
	// What the model has written there itself, it now means to be gone.
	for _, e := range w.editsIn(r, func(e *edit) bool { return e.byModel && e.path == path }) {
		e.discarded = true
	}
	w.write(r, path, "")
	w.noteDiscarded(r, func(e *edit) bool { return e.unseen && e.path == path })
	w.modelWrites(r, path)
}

func modelWritesUnfitFile(w *world, r *repo, n int) {
	path := w.next("unfit")
	markers := fmt.Sprintf("%sours\n%s\n=======\ntheirs\n>>>>>>> theirs\n", markerPrefix, path)
	w.write(r, path, pick(n, padding+"\n", "key = "+secret+"\n", markers))
	w.modelWrites(r, path).unfit = true
	w.modelRuns(r, pick(n/3, "true", "git add "+path, fmt.Sprintf("git add %s; git commit -qm Unfit %[1]s", path)))
}
