package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
)

// shownDigests maps the id of an action to its digest when a person last read it in full.
type shownDigests map[string]string

// outbox returns one outbox that knows the kinds of all those among the hooks.
// They share one queue, so any other would call some of the actions invalid.
func (a *Agent) outbox() outbox.Outbox {
	var merged outbox.Outbox
	for i, box := range a.outboxes() {
		if i == 0 {
			merged = box
			continue
		}
		merged.Kinds = slices.Concat(merged.Kinds, box.Kinds)
	}
	return merged
}

// Actions returns the actions in the queue, oldest first, and then those that
// left it in the last 30 days.
func (a *Agent) Actions(ctx context.Context) ([]outbox.Action, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	return a.outbox().List(a.Iteration(ctx))
}

// Action returns the action whose id is ref, or starts or ends with it.
func (a *Agent) Action(ctx context.Context, ref string) (outbox.Action, error) {
	actions, err := a.Actions(ctx)
	if err != nil {
		return outbox.Action{}, err
	}
	return lookup.ByID(actions, func(action outbox.Action) string { return action.ID }, ref, "action")
}

// NoteShown records that a person has read action in full. If it changes
// afterwards, [Agent.Approve] refuses it until it has been shown again, also in
// another process. Inside an iteration NoteShown does nothing.
func (a *Agent) NoteShown(ctx context.Context, action outbox.Action) error {
	if a.callingIteration(ctx) != "" {
		return nil
	}
	known, err := a.Actions(ctx)
	if err != nil {
		return err
	}
	state := a.operatorState()
	if err := state.Load(layout.ShownKey, new(shownDigests)); err != nil {
		// A damaged list is started anew, so that showing an action always lets it be approved.
		if err := state.Delete(layout.ShownKey); err != nil {
			return err
		}
	}
	var shown shownDigests
	return state.Update(layout.ShownKey, &shown, func() error {
		if shown == nil {
			shown = shownDigests{}
		}
		maps.DeleteFunc(shown, func(id, _ string) bool {
			return !slices.ContainsFunc(known, func(other outbox.Action) bool { return other.ID == id })
		})
		shown[action.ID] = action.Digest()
		return nil
	})
}

// Approve lets action go out with the next run, provided that it is still
// exactly as given, and as a person last read it. It returns the action as it
// then stands. It is a person's decision.
func (a *Agent) Approve(ctx context.Context, action outbox.Action) (outbox.Action, error) {
	if a.Err != nil {
		return action, a.Err
	}
	if err := a.RequirePerson(ctx); err != nil {
		return action, err
	}
	shown := shownDigests{}
	err := a.operatorState().Update(layout.ShownKey, &shown, func() error {
		if digest, ok := shown[action.ID]; ok && digest != action.Digest() {
			return errors.New("it has changed since you looked: read it again with " + a.command("actions show"))
		}
		delete(shown, action.ID)
		return a.outbox().Approve(a.Iteration(ctx), action)
	})
	if err != nil {
		return action, err
	}
	action.State = outbox.Approved
	action.Detail = "It goes out with the next run."
	return action, nil
}

// Reject ends action, and returns it as it then stands. The model is told, with
// the reason if there is one. It is a person's decision.
func (a *Agent) Reject(ctx context.Context, action outbox.Action, reason string) (outbox.Action, error) {
	if a.Err != nil {
		return action, a.Err
	}
	if err := a.RequirePerson(ctx); err != nil {
		return action, err
	}
	if err := a.outbox().Reject(a.Iteration(ctx), action, reason); err != nil {
		return action, err
	}
	action.State = outbox.Rejected
	action.Detail = reason
	return action, nil
}

// Act takes an action at once for a person, and returns it as [outbox.Sent],
// with the result in its Detail. Called from inside an iteration, it queues the
// action instead, so that the loop's checks and approvals apply.
func (a *Agent) Act(ctx context.Context, request outbox.Request) (outbox.Action, error) {
	if a.Err != nil {
		return outbox.Action{}, a.Err
	}
	if mcpserve.InModel() {
		return queueThroughLoop(ctx, request)
	}
	caller := a.callingIteration(ctx)
	ctx, it := a.standIn(ctx)
	if caller != "" {
		it.ID = caller
		action, err := a.outbox().Queue(it, request)
		return action, secret.RedactError(err, it.Secrets())
	}
	result, err := a.outbox().Send(ctx, it, request)
	if err != nil {
		return outbox.Action{}, secret.RedactError(err, it.Secrets())
	}
	return outbox.Action{Request: request, State: outbox.Sent, Detail: result}, nil
}

// queueThroughLoop calls the running iteration's tool for the action, since a
// sandbox may hide the state folder from a process that the model started.
func queueThroughLoop(ctx context.Context, request outbox.Request) (outbox.Action, error) {
	var args map[string]json.RawMessage
	if err := json.Unmarshal(request.Args, &args); err != nil || args == nil {
		return outbox.Action{}, fmt.Errorf("the arguments of %s are not a JSON object", request.Kind)
	}
	if request.AfterPush {
		args["after_push"] = json.RawMessage("true")
	}
	return callLoopTool[outbox.Action](ctx, request.Kind, args)
}
