package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop"
)

// actionFiles matches the outbox's files. They are a record of what was asked for and sent,
// so an undo leaves them alone, and rejects what has not gone out.
var actionFiles = []string{"actions/????????-????-????-????-????????????.json", "actions/done"}

// UndoOptions adjust [Agent.Undo].
type UndoOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Why is for the model, and goes into the message of each new commit.
	Why string
	// Keep holds patterns for the files to leave as they are, relative to their work tree.
	// One that fits none of the iteration's files is an error.
	Keep []string
}

// An UndoResult says what became of an iteration's work. Its JSON form is what the
// command "undo --json" prints.
type UndoResult struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Iteration is its id.
	Iteration string `json:"iteration"`
	// Reverts has the new commit of each work tree.
	Reverts []loop.Revert `json:"reverts"`
	// Kept has the files that were left as they are on request, by their work tree.
	Kept map[string][]string `json:"kept,omitempty"`
	// Withdrawn are the actions that it had queued, and that will not be sent now.
	Withdrawn []outbox.Action `json:"withdrawn"`
	// Irreversible are its actions that have gone out, or may have.
	Irreversible []outbox.Action `json:"irreversible"`
	// Progress is what its tools and scripts have reported doing, which no commit shows.
	Progress []string `json:"progress,omitempty"`
}

// Undo reverts the commits of the iteration whose id is ref, or starts or ends with it, as
// [loop.Loop.Undo] does. The ref may also be its commit, or "last" for the newest that committed
// any work. Undo also rejects the actions of that iteration which still wait, and tells the model.
//
// On a conflict it changes nothing, and its error wraps [loop.ErrConflict]. It is a person's decision.
func (a *Agent) Undo(ctx context.Context, ref string, opts UndoOptions) (UndoResult, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return UndoResult{}, err
	}
	if a.Err != nil {
		return UndoResult{}, a.Err
	}
	l, err := a.Loop()
	if err != nil {
		return UndoResult{}, err
	}
	record, err := a.recordToUndo(ref)
	if err != nil {
		return UndoResult{}, err
	}
	a.claimState()
	_, it := a.standIn(ctx)
	trees, err := a.treesOfTask(ctx, l, record)
	if err != nil {
		return UndoResult{}, err
	}

	result := UndoResult{Iteration: record.ID, Kept: map[string][]string{}, Progress: record.Progress}
	reverts, err := l.Undo(ctx, record, loop.UndoOptions{
		Why:       secret.Redact(opts.Why, it.Secrets()),
		WorkTrees: trees,
		Keep: func(tree, path string) bool {
			isKept := paths.Match(opts.Keep, path)
			if isKept && !slices.Contains(result.Kept[tree], path) {
				result.Kept[tree] = append(result.Kept[tree], path)
				slices.Sort(result.Kept[tree])
			}
			return isKept || tree == boucle.AgentTree && paths.Match(actionFiles, path)
		},
		// These come first, so that an undo which is killed can be run again to the same end.
		Ready: func(reverts []loop.Revert) error {
			if err := checkKeep(opts.Keep, record, result.Kept); err != nil {
				return err
			}
			return a.announceUndo(it, record, opts.Why, reverts, &result)
		},
	})
	result.Reverts = append([]loop.Revert{}, reverts...) // never nil, so that it is a list in JSON
	if errors.Is(err, loop.ErrConflict) {
		err = fmt.Errorf("%w. Undo the later iterations first, commit or discard your own changes, "+
			"or leave those files as they are with %s", err, a.command("undo --keep PATH"))
	}
	return result, err
}

func (a *Agent) recordToUndo(ref string) (boucle.Record, error) {
	if !strings.EqualFold(ref, "last") {
		return a.recordOrCommit(ref)
	}
	if status, _ := a.loopStatus(); status.Running != nil {
		return boucle.Record{}, fmt.Errorf("%w: wait for it, or end it with %s", boucle.ErrBusy, a.command("stop"))
	}
	for record, err := range a.records() {
		if err == nil && len(record.Changes) > 0 {
			return record, nil
		}
	}
	return boucle.Record{}, errors.New("no iteration in the log has committed anything, so there is nothing to undo")
}

// recordOrCommit finds an iteration by its id or else, since the log shows both, by one of its commits.
func (a *Agent) recordOrCommit(ref string) (boucle.Record, error) {
	const shortestHash = 7
	record, idErr := a.Record(ref)
	if idErr == nil || len(ref) < shortestHash {
		return record, idErr
	}
	isNamed := func(change boucle.Change) bool { return strings.HasPrefix(change.Commit, strings.ToLower(ref)) }
	for record, err := range a.records() {
		if err == nil && slices.ContainsFunc(record.Changes, isNamed) {
			return record, nil
		}
	}
	return boucle.Record{}, idErr
}

// checkKeep fails if a pattern fits no file, since the file that it was meant for would be reverted.
func checkKeep(patterns []string, record boucle.Record, kept map[string][]string) error {
	var files []string
	for _, change := range record.Changes {
		files = slices.Concat(files, change.Paths, kept[change.Tree]) // a record has only the first paths
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(files, func(file string) bool { return paths.Match([]string{pattern}, file) }) {
			return fmt.Errorf("nothing was undone: %q, which is to be kept, is none of the iteration's files. "+
				"Give a path from the top of its work tree, as in: %s", pattern, listFiles(files))
		}
	}
	return nil
}

func listFiles(files []string) string {
	const maxBytes = 1000
	return text.Line(strings.Join(files, ", "), maxBytes)
}

// announceUndo tells the model, rejects the iteration's actions that still wait, and lists its actions in result.
func (a *Agent) announceUndo(
	it *boucle.Iteration, record boucle.Record, why string, reverts []loop.Revert, result *UndoResult,
) error {
	actions, err := a.outbox().List(it)
	if err != nil {
		return err
	}
	result.Withdrawn, result.Irreversible = sortActions(actions, record.ID)
	if len(reverts)+len(result.Withdrawn)+len(result.Irreversible) == 0 {
		return a.errNothingToUndo(record, result.Kept)
	}

	words := "I have undone iteration " + record.ID + ". Do not do that again, unless I say so."
	if why = strings.TrimSpace(why); why != "" {
		words = "I have undone iteration " + record.ID + ", for this reason:\n\n" + why
	}
	if _, err := a.Inbox.TellForTask(it, record.Task, words, describeUndo(record, reverts, result.Kept)); err != nil {
		return err
	}
	if a.Tasks != nil && record.Task != "" {
		if err := a.Tasks.NoteUndo(it, record.Task); err != nil {
			return err
		}
	}
	for i, action := range result.Withdrawn {
		const reason = "its iteration was undone"
		if err := a.outbox().Reject(it, action, reason); err != nil {
			return err
		}
		result.Withdrawn[i].State = outbox.Rejected
		result.Withdrawn[i].Detail = reason
	}
	return nil
}

// sortActions returns an iteration's actions that still wait, and those that have gone out.
// One whose reply was lost is in both.
func sortActions(actions []outbox.Action, iteration string) (waiting, out []outbox.Action) {
	waiting, out = []outbox.Action{}, []outbox.Action{} // never nil, so that they are lists in JSON
	for _, action := range actions {
		if action.Iteration != iteration || action.State == outbox.Failed || action.State == outbox.Rejected {
			continue
		}
		if action.State == outbox.Sent || !action.Attempted.IsZero() && action.State != outbox.Manual {
			out = append(out, action)
		}
		if action.State != outbox.Sent {
			waiting = append(waiting, action)
		}
	}
	return waiting, out
}

func (a *Agent) errNothingToUndo(record boucle.Record, kept map[string][]string) error {
	switch {
	case len(kept) > 0:
		return fmt.Errorf("nothing was undone, since all that is left of iteration %s was to be kept", record.ID)
	case len(record.Changes) == 0:
		return fmt.Errorf("iteration %s has committed nothing, so there is nothing to undo", record.ID)
	}
	return fmt.Errorf("the work of iteration %s has been undone already: to undo another, give its id from %s",
		record.ID, a.command("log"))
}

// describeUndo reminds the model of an iteration, since it may have no shell with which to look.
func describeUndo(record boucle.Record, reverts []loop.Revert, kept map[string][]string) string {
	const maxGist = 300
	lines := []string{"Iteration " + record.ID + ": " + history.Gist(record, maxGist)}
	for _, revert := range reverts {
		lines = append(lines, "Reverted in "+revert.Tree+": "+listFiles(revert.Paths))
	}
	for _, tree := range slices.Sorted(maps.Keys(kept)) {
		lines = append(lines, "Not reverted in "+tree+", and so perhaps out of date: "+listFiles(kept[tree]))
	}
	return strings.Join(lines, "\n")
}
