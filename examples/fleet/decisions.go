package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/agent"
)

// A Decision is a person's approval or rejection of one action, the end of a hold, or a message.
//
// The person's command cannot know which worker will run the agent next. So it
// adds the decision to the agent's schedule, which passes it to every later
// tick, and a worker applies those that are new.
type Decision struct {
	// Digest stands for the action's exact content, so an approval does not cover a later edit.
	Digest  string
	Approve bool
	// LiftHold is set in place of those two.
	LiftHold bool
	// Words are set in place of those three. They answer Question, or else are an instruction.
	Words, Question string
	// Made is later than that of every decision before it.
	Made time.Time
}

// maxDecisions is how many of the newest decisions a schedule keeps.
const maxDecisions = 100

// lastAppliedKey names, in the agent's state, the Made of the last decision that was applied.
const lastAppliedKey = "fleet.decided"

// approve is "fleet approve NAME ACTION_ID".
func (f fleet) approve(ctx context.Context, args []string) error {
	name := args[0]
	action, err := f.waitingAction(ctx, name, args[1])
	if err != nil {
		return err
	}
	if err := f.saveDecision(ctx, name, Decision{Digest: action.Digest(), Approve: true}); err != nil {
		return err
	}
	fmt.Printf("Approved, to go out with the next run: %#q\n", action.Args)
	return nil
}

// reject is "fleet reject NAME ACTION_ID".
func (f fleet) reject(ctx context.Context, args []string) error {
	name := args[0]
	action, err := f.waitingAction(ctx, name, args[1])
	if err != nil {
		return err
	}
	return f.saveDecision(ctx, name, Decision{Digest: action.Digest(), Approve: false})
}

// lift is "fleet lift NAME".
func (f fleet) lift(ctx context.Context, args []string) error {
	return f.saveDecision(ctx, args[0], Decision{LiftHold: true})
}

// waitingAction returns an action as the agent's last tick reported it.
func (f fleet) waitingAction(ctx context.Context, name, id string) (outbox.Action, error) {
	r, err := f.describe(ctx, name)
	if err != nil {
		return outbox.Action{}, err
	}
	for _, action := range r.Waiting {
		if action.ID == id {
			return action, nil
		}
	}
	return outbox.Action{}, fmt.Errorf(`no action %q waits: see "fleet list %s"`, id, name)
}

// saveDecision puts a decision in the agent's schedule, from where the next tick takes it.
func (f fleet) saveDecision(ctx context.Context, name string, decision Decision) error {
	update := func(current client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := current.Description.Schedule
		tick, ok := schedule.Action.(*client.ScheduleWorkflowAction)
		if !ok {
			return nil, errForeignSchedule
		}
		spec, err := decodeAgent(tick)
		if err != nil {
			return nil, err
		}
		spec.Decisions = appendDecision(spec.Decisions, decision, time.Now())
		tick.Args = []any{spec}
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}
	return f.schedule(ctx, name).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: update})
}

var errForeignSchedule = errors.New(`the schedule was not made by "fleet add"`)

// decodeAgent returns the argument of a schedule's workflow, which the server gives back encoded.
func decodeAgent(tick *client.ScheduleWorkflowAction) (Agent, error) {
	if len(tick.Args) == 0 {
		return Agent{}, errForeignSchedule
	}
	payload, ok := tick.Args[0].(*common.Payload)
	if !ok {
		return Agent{}, errForeignSchedule
	}
	var spec Agent
	if err := converter.GetDefaultDataConverter().FromPayload(payload, &spec); err != nil {
		return Agent{}, err
	}
	return spec, nil
}

// appendDecision dates a decision and adds it to the list, from which it drops the oldest.
func appendDecision(decisions []Decision, decision Decision, now time.Time) []Decision {
	decision.Made = now
	if len(decisions) > 0 {
		// If another person's clock is ahead, a worker would take this decision for an old one.
		previous := decisions[len(decisions)-1].Made
		if !now.After(previous) {
			decision.Made = previous.Add(time.Millisecond)
		}
	}
	decisions = append(decisions, decision)
	return decisions[max(0, len(decisions)-maxDecisions):]
}

// applyDecisions gives the agent each decision that it has not had. Applying
// one twice would send an action again whose first sending is uncertain.
func applyDecisions(ctx context.Context, a *agent.Agent, decisions []Decision) error {
	it := a.Iteration(ctx)
	var lastApplied time.Time
	if err := it.State.Load(lastAppliedKey, &lastApplied); err != nil {
		return err
	}
	for _, decision := range decisions {
		if !decision.Made.After(lastApplied) {
			continue
		}
		if err := applyDecision(ctx, a, decision); err != nil {
			return err
		}
		if err := it.State.Save(lastAppliedKey, decision.Made); err != nil {
			return err
		}
	}
	return nil
}

func applyDecision(ctx context.Context, a *agent.Agent, decision Decision) error {
	if decision.Words != "" {
		applyWords(ctx, a, decision)
		return nil
	}
	if decision.LiftHold {
		_, err := a.LiftHold(ctx)
		return err
	}
	it := a.Iteration(ctx)
	waiting, err := waitingActions(a.Outbox, it)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(waiting, func(action outbox.Action) bool { return action.Digest() == decision.Digest })
	if i < 0 {
		return nil // the action has changed since, or no longer waits
	}
	action := waiting[i]
	if !decision.Approve {
		return a.Outbox.Reject(it, action, "")
	}
	if action.State == outbox.Manual {
		return nil // only a person can carry it out, so an approval has nothing to send
	}
	return a.Outbox.Approve(it, action)
}

// waitingActions returns the actions that need a person.
func waitingActions(box *outbox.Outbox, it *boucle.Iteration) ([]outbox.Action, error) {
	actions, err := box.List(it)
	if err != nil {
		return nil, err
	}
	var waiting []outbox.Action
	for _, action := range actions {
		if action.State.WaitsForPerson() {
			waiting = append(waiting, action)
		}
	}
	return waiting, nil
}
