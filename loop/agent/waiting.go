package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// maxItemBytes bounds what an item quotes of something that its Show command has in full.
const maxItemBytes = 600

// Waiting returns all that waits for a person: questions, approvals, undone changes, withheld
// texts, a hold, pushes that failed, and the items of each part that is an [inbox.Lister].
// It uses no network. Beside an error, it returns what it could read.
func (a *Agent) Waiting(ctx context.Context) ([]inbox.Item, error) {
	ctx, it := a.standIn(ctx)
	lists := []func(context.Context) ([]inbox.Item, error){
		a.partItems, a.approvalItems, a.undoneItems, a.withheldItems, a.holdItems, a.pushItems,
	}
	var all []inbox.Item
	var errs []error
	for _, list := range lists {
		items, err := list(ctx)
		all = append(all, items...)
		errs = append(errs, err)
	}
	for i, item := range all {
		all[i].Text = secret.Redact(item.Text, it.Secrets())
	}
	return all, secret.RedactError(errors.Join(errs...), it.Secrets())
}

// commandLine returns a command of the agent's program, for a person to copy.
func (a *Agent) commandLine(args string) string { return a.Config.Wording.Program + " " + args }

// partItems leaves out repeats, which come from a part that is both a hook and a source.
func (a *Agent) partItems(ctx context.Context) ([]inbox.Item, error) {
	listers := partsOf[inbox.Lister](a)
	if a.Inbox != nil { // a hook that wraps it cannot be told from any other
		listers = append(listers, a.Inbox)
	}
	var all []inbox.Item
	var errs []error
	for _, lister := range listers {
		err := panics.Catch(func() error {
			items, err := lister.Waiting(ctx, boucle.FromContext(ctx))
			for _, item := range items {
				isSame := func(other inbox.Item) bool { return other.Kind == item.Kind && other.ID == item.ID }
				if !slices.ContainsFunc(all, isSame) {
					all = append(all, item)
				}
			}
			return err
		})
		if err != nil && !slices.ContainsFunc(errs, func(other error) bool { return other.Error() == err.Error() }) {
			errs = append(errs, err)
		}
	}
	return all, errors.Join(errs...)
}

func (a *Agent) approvalItems(ctx context.Context) ([]inbox.Item, error) {
	actions, err := a.outbox().List(boucle.FromContext(ctx))
	var items []inbox.Item
	for _, action := range actions {
		if !action.State.WaitsForPerson() {
			continue
		}
		args := text.Line(string(action.Args), maxItemBytes)
		item := inbox.Item{
			ID:    action.ID,
			Kind:  inbox.KindApproval,
			Text:  strings.TrimSpace(action.Kind + " " + args + "\n" + action.Detail),
			Since: action.Created,
			Show:  a.commandLine("actions show " + action.ID),
			Settle: []string{
				a.commandLine("actions approve " + action.ID),
				a.commandLine("actions reject " + action.ID),
			},
		}
		if action.State == outbox.Manual {
			item.Settle = item.Settle[1:] // an approval would have nothing to send
		}
		items = append(items, item)
	}
	return items, err
}

// undoneItems has one item for each file, since its latest change stands for the earlier ones.
func (a *Agent) undoneItems(context.Context) ([]inbox.Item, error) {
	changes, err := a.Undone()
	var items []inbox.Item
	for i, change := range changes {
		isSameFile := func(later hooks.Undone) bool { return later.Dir == change.Dir && later.Path == change.Path }
		if slices.ContainsFunc(changes[i+1:], isSameFile) {
			continue
		}
		path := text.ShellWord(change.Path)
		item := inbox.Item{
			ID:     change.Path,
			Kind:   inbox.KindUndone,
			Text:   fmt.Sprintf("A change to the protected file %s in %s was undone.", change.Path, change.Tree),
			Since:  change.Time,
			Show:   a.commandLine("guard show " + path),
			Settle: []string{a.commandLine("guard accept " + path), a.commandLine("guard discard " + path)},
		}
		if change.Outdated {
			item.Settle = item.Settle[1:] // the file has been edited since
		}
		items = append(items, item)
	}
	return items, err
}

// withheldItems quotes none of the texts, since a model may list what waits.
func (a *Agent) withheldItems(context.Context) ([]inbox.Item, error) {
	texts, err := a.Screen.Withheld()
	var items []inbox.Item
	for _, withheld := range texts {
		items = append(items, inbox.Item{
			ID:   withheld.ID,
			Kind: inbox.KindWithheld,
			Text: "A text from outside was withheld from the model, since it may be prompt injection.",
			Show: a.commandLine("screen show " + withheld.ID),
			Settle: []string{
				a.commandLine("screen allow " + withheld.ID),
				a.commandLine("screen dismiss " + withheld.ID),
			},
		})
	}
	return items, err
}

func (a *Agent) holdItems(context.Context) ([]inbox.Item, error) {
	hold, _ := a.Hold() // Status reports a configuration that makes no loop
	if hold == nil {
		return nil, nil
	}
	return []inbox.Item{{
		ID:     "hold",
		Kind:   inbox.KindHold,
		Text:   "The agent calls no model, and pushes and sends nothing: " + text.Head(hold.Detail, maxItemBytes),
		Since:  hold.Since,
		Show:   a.commandLine("hold show"),
		Settle: []string{a.commandLine("hold lift")},
	}}, nil
}

// pushItems has an item for each pusher whose last call failed, unless a person has pushed since.
func (a *Agent) pushItems(ctx context.Context) ([]inbox.Item, error) {
	record := a.lastRecordWithPushes()
	var items []inbox.Item
	for i, pusher := range a.Config.Pushers {
		name := pusherName(pusher, i)
		result, wasCalled := resultOf(record, name, i)
		if !wasCalled || result.Error == "" || hasNothingToPush(ctx, pusher) {
			continue
		}
		items = append(items, inbox.Item{
			ID:     name,
			Kind:   inbox.KindPush,
			Text:   text.Head(result.Error, maxItemBytes),
			Show:   a.commandLine("log " + record.ID),
			Settle: []string{a.remedyFor(name, result.Error)},
		})
	}
	return items, nil
}

// lastRecordWithPushes passes over the runs that were cut off, whose pushes did not fail by
// themselves. It returns the zero value if there is none among the latest.
func (a *Agent) lastRecordWithPushes() boucle.Record {
	const maxRecords = 2000 // a pause may have lasted for many
	looked := 0
	for record, err := range a.records() {
		wasCutOff := record.Reason == boucle.ReasonStopped || record.Reason == boucle.ReasonInterrupted
		if err == nil && len(record.Pushes) > 0 && !wasCutOff {
			return record
		}
		looked++
		if looked == maxRecords || len(a.Config.Pushers) == 0 {
			break
		}
	}
	return boucle.Record{}
}

// resultOf finds a pusher's result by its name or else, since it may have given another, by its place.
func resultOf(record boucle.Record, name string, index int) (boucle.PushResult, bool) {
	hasName := func(result boucle.PushResult) bool { return result.Name == name }
	if i := slices.IndexFunc(record.Pushes, hasName); i >= 0 {
		return record.Pushes[i], true
	}
	if index < len(record.Pushes) {
		return record.Pushes[index], true
	}
	return boucle.PushResult{}, false
}

func hasNothingToPush(ctx context.Context, pusher boucle.Pusher) bool {
	counter, canCount := pusher.(UnpushedCounter)
	if !canCount {
		return false
	}
	count, err := counter.Unpushed(ctx)
	return err == nil && count == 0
}

// remedyFor returns the command that pushes again, after any repair that the push's error advises.
func (a *Agent) remedyFor(name, pushErr string) string {
	push := a.commandLine("push " + text.ShellWord(name))
	for _, repair := range []string{"repo rejoin", "repo scrub"} {
		if strings.Contains(pushErr, repair) {
			return a.commandLine(repair+" "+text.ShellWord(name)) + " && " + push
		}
	}
	return push
}
