package landing

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
)

var keptRefPattern = regexp.MustCompile(`refs/boucle-kept/[\w-]+`)

// wordsOf returns all that a record tells a person.
func wordsOf(rec boucle.Record) string {
	words := rec.Detail
	for _, problem := range rec.Problems {
		words += "\n   * " + problem.Text
	}
	return words
}

// check ends the history if a promise does not hold after a run.
func (w *world) check(rec boucle.Record) {
	for _, r := range w.repos() {
		remote := w.onRemote(r)
		w.checkNothingForbiddenIsIn(r, remote)
		w.checkNoEditIsLost(r, wordsIn(remote))
		w.checkWorkLandedOrIsNamed(r, rec)
		if strings.Contains(wordsOf(rec), r.name+" was not pushed: the history") {
			for _, e := range w.editsIn(r, func(e *edit) bool { return e.removed }) {
				e.removalSeen = true
			}
		}
	}
	w.alerted = ""
	if len(w.broken) > 0 {
		w.t.Fatal(strings.Join(w.broken, "\n"))
	}
}

func (w *world) breaks(e *edit, what string) {
	w.broken = append(w.broken, fmt.Sprintf("%s, in %s of %s, %s", e.word, e.path, e.repo.name, what))
}

func (w *world) checkNothingForbiddenIsIn(r *repo, remote string) {
	published := wordsIn(remote)
	for _, e := range w.edits {
		switch {
		case e.repo != r || !published[e.word]:
		case e.unfinished:
			w.breaks(e, "is a person's unfinished work, and is on the remote")
		case e.removed:
			w.breaks(e, "was removed by a person, and is back on the remote")
		case e.held:
			w.breaks(e, "is held for a person, and is on the remote")
		}
	}
	for _, unfit := range []string{secret, markerPrefix, padding} {
		if strings.Contains(remote, unfit) {
			w.broken = append(w.broken, fmt.Sprintf("the remote of %s has %.20q", r.name, unfit))
		}
	}
}

func (w *world) checkNoEditIsLost(r *repo, published wordSet) {
	unpublished := w.editsIn(r, func(e *edit) bool { return !e.removed && !e.landed && !published[e.word] })
	if len(unpublished) == 0 {
		return
	}
	files := inFiles(r.dir)
	kept := w.inGit(r)
	for _, e := range unpublished {
		// The loop keeps a person's uncommitted edits from the model, and the model's own once they are committed.
		e.unseen = e.byModel && !kept[e.word]
		if !files[e.word] && !kept[e.word] && !w.isRescued(e) {
			w.breaks(e, "is lost")
		}
	}
}

// isRescued reports whether the state folder has an edit that had to stay out of git.
func (w *world) isRescued(e *edit) bool {
	return inFiles(w.openAgent(nil).Config.StateDir + "/local/rescued")[e.word]
}

func (w *world) checkWorkLandedOrIsNamed(r *repo, rec boucle.Record) {
	onBranch := w.onRemoteBranch(r)
	for _, e := range w.editsIn(r, func(e *edit) bool { return onBranch[e.word] }) {
		e.landed = true
		e.unseen = false
	}
	w.noteNamed(r, wordsOf(rec)+w.alerted)

	isOpen := func(e *edit) bool { return e.byModel && !e.landed && !e.removed && !e.named && !e.handled }
	open := w.editsIn(r, isOpen)
	if len(open) == 0 {
		return
	}
	files := inFiles(r.dir)
	committed := wordsIn(w.history(r, ".git", "main"))
	published := wordsIn(w.onRemote(r))
	for _, e := range open {
		switch {
		case published[e.word]:
			e.landed = true // it went out under an earlier name of the branch, or has been changed since
		case rec.Outcome == boucle.OutcomeOK:
			w.breaks(e, "is not on the remote after an ok run, and no record names it")
		case !files[e.word] && !committed[e.word]:
			w.breaks(e, "is not where the next run would find it, and no record names it")
		}
	}
}

// noteNamed marks the model's edits that a text names, by their file or folder or by a ref that has them.
func (w *world) noteNamed(r *repo, text string) {
	open := w.editsIn(r, func(e *edit) bool { return e.byModel && !e.landed && !e.named })
	if len(open) == 0 {
		return
	}
	underRef := wordSet{}
	if refs := keptRefPattern.FindAllString(text, -1); len(refs) > 0 {
		// What the agent's branch has is not set aside, although such a ref leads to it too.
		underRef = wordsIn(w.history(r, ".git", "--ignore-missing "+strings.Join(refs, " ")+" ^main"))
	}
	for _, e := range open {
		folder, _, _ := strings.Cut(e.path, "/")
		e.named = underRef[e.word] || strings.Contains(text, folder)
	}
}

// checkAnnounced is called when an action goes out that was to wait for the edits.
// A later change to a shared file counts as the work redone, so those are left out.
func (w *world) checkAnnounced(edits []*edit) {
	for _, e := range edits {
		isExcused := e.discarded || e.removed || e.landed || e.handled || !strings.Contains(e.path, "_")
		if !isExcused && !wordsIn(w.onRemote(e.repo))[e.word] {
			w.breaks(e, "was announced, and is not on the remote")
		}
	}
}
