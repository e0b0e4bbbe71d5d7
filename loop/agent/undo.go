package agent

import (
	"context"
	"errors"
	"fmt"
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
	// Withdrawn are the actions that it had queued, and that will not be sent now.
	Withdrawn []outbox.Action `json:"withdrawn"`
	// Irreversible are its actions that have gone out, or may have.
	Irreversible []outbox.Action `json:"irreversible"`
	// Progress is what its tools and scripts have reported doing, which no commit shows.
	Progress []string `json:"progress,omitempty"`
}

// Undo reverts the commits of the iteration whose id is ref, or starts or ends with it, as
// [loop.Loop.Undo] does. The ref "last" stands for the newest that committed any work. Undo
// also rejects the actions of that iteration which still wait, and tells the model.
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

	result := UndoResult{Iteration: record.ID, Progress: record.Progress}
	reverts, err := l.Undo(ctx, record, loop.UndoOptions{
		Why: secret.Redact(opts.Why, it.Secrets()),
		Keep: func(tree, path string) bool {
			return paths.Match(opts.Keep, path) || tree == boucle.AgentTree && paths.Match(actionFiles, path)
		},
		// These come first, so that an undo which is killed can be run again to the same end.
		Ready: func(reverts []loop.Revert) error {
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
		return a.Record(ref)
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
		return fmt.Errorf("nothing is left to undo of iteration %s: it committed nothing, or that is gone already", record.ID)
	}

	words := "I have undone iteration " + record.ID + ". Do not do that again, unless I say so."
	if why = strings.TrimSpace(why); why != "" {
		words = "I have undone iteration " + record.ID + ", for this reason:\n\n" + why
	}
	if _, err := a.Inbox.TellAbout(it, words, describeWork(record)); err != nil {
		return err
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

// describeWork reminds the model of an iteration, since it may have no shell with which to look.
func describeWork(record boucle.Record) string {
	const maxGist, maxPaths = 300, 1000
	lines := []string{"Iteration " + record.ID + ": " + history.Gist(record, maxGist)}
	for _, change := range record.Changes {
		lines = append(lines, "It had changed, in "+change.Tree+": "+text.Line(strings.Join(change.Paths, ", "), maxPaths))
	}
	return strings.Join(lines, "\n")
}
