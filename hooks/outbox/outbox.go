// Package outbox lets a model ask for outward actions, which the loop then
// takes, once.
//
// The model gets a tool for each [Kind], and no token. A request is checked at
// once and queued as a file in actions/. After the push, the [Outbox] sends
// what is automatic or approved, and moves its file to actions/done/.
//
// An action's id is also the service's idempotency key, so a crash or a lost
// reply leads to a harmless retry. Where a retry might send it twice, the
// action waits for a person. Approvals and attempts are kept in the State, and
// nothing in a file can grant one.
//
// [Linear] and [Late] make the bundled kinds, and [KindFor] makes your own.
package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/actionid"
	"github.com/boucle-go/boucle/internal/schema"
)

// DefaultMaxPerIteration bounds what one iteration queues, and what it sends.
const DefaultMaxPerIteration = 10

// An Outbox is a [boucle.Hook], which offers the tools and sends, and a
// [boucle.ContextSource], which tells the model what became of its actions.
// List it as both.
//
// Its methods use only the Dir, State, Agent, ID and Wording of the iteration
// that they are given, so outside a run, fill those in by hand.
type Outbox struct {
	// Kinds are the actions on offer.
	Kinds []Kind
	// MaxPerIteration defaults to [DefaultMaxPerIteration].
	MaxPerIteration int
	// AfterPush holds every action until the work is pushed, as if it had asked.
	AfterPush bool
}

// partName is the outbox's name as a hook, as a source, and in its problems.
const partName = "outbox"

// Name returns "outbox".
func (Outbox) Name() string { return partName }

// Handle implements [boucle.Hook].
func (o Outbox) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch stage {
	case boucle.StagePostContext:
		return o.offerTools(it)
	case boucle.StageAct:
		return o.open(it).act(ctx)
	case boucle.StageDone:
		return o.open(it).recordReports()
	}
	return nil
}

// List returns the actions in the queue, oldest first, and then those that
// left it in the last 30 days.
func (o Outbox) List(it *boucle.Iteration) ([]Action, error) {
	return o.open(it).list()
}

// Queue checks r and writes its file. If an equal request is waiting, it
// returns that one.
func (o Outbox) Queue(it *boucle.Iteration, r Request) (Action, error) {
	q := o.open(it)
	key, err := q.check(r)
	if err != nil {
		return Action{}, err
	}
	a := newAction(r)
	a.Iteration = it.ID
	if key != "" {
		// Whoever asks again with this key, and whenever, arrives at the same id.
		a.ID = actionid.New(fmt.Sprintln(it.Agent, r.Kind, key))
	}
	err = q.update(func(l ledger, queued []Action) error {
		if waiting, ok := findEqual(queued, r); ok {
			a = waiting
			return nil
		}
		queued = slices.DeleteFunc(queued, func(old Action) bool { return old.ID == a.ID && q.mayBeReplaced(old) })
		if err := refuseRepeat(l, queued, a.ID, key); err != nil {
			return err
		}
		if share := q.shareOf(r.Kind); q.countFrom(queued, share) >= share.limit {
			return fmt.Errorf("this iteration has queued its limit of %d actions: leave the rest for the next",
				share.limit)
		}
		delete(l, a.ID) // an action that failed or was rejected may be asked for anew
		a = q.withState(a, l)
		return writeQueued(it.Dir, a)
	})
	return a, err
}

// newAction returns an action with a random id.
func newAction(r Request) Action {
	return Action{ID: actionid.New(rand.Text()), Request: r, Created: time.Now().UTC()}
}

// findEqual returns an action that asks for the same as r, and has not ended.
func findEqual(queued []Action, r Request) (Action, bool) {
	args := schema.Canonical(r.Args)
	for _, a := range queued {
		if a.Kind == r.Kind && !a.State.ended() && schema.Canonical(a.Args) == args {
			return a, true
		}
	}
	return Action{}, false
}

// mayBeReplaced reports whether a new request with the same key takes the place of a.
func (q queue) mayBeReplaced(a Action) bool {
	return a.State == Invalid || !a.State.ended() && a.Attempted.IsZero() && q.isEarly(a)
}

// refuseRepeat fails if the action with that id is in the queue or was sent.
func refuseRepeat(l ledger, queued []Action, id, key string) error {
	const format = "there is already an action for %s: %s is %s"
	if old, ok := findByID(queued, id); ok {
		return fmt.Errorf(format, key, id, old.State)
	}
	if l[id].State == Sent {
		return fmt.Errorf(format, key, id, Sent)
	}
	return nil
}

// A share is a limit on the actions of one iteration: that of one kind, or the one that all others have in common.
type share struct {
	kind  string
	limit int
}

func (q queue) shareOf(kind string) share {
	if limit := q.kinds[kind].MaxPerIteration; limit > 0 {
		return share{kind: kind, limit: limit}
	}
	return share{limit: cmp.Or(q.box.MaxPerIteration, DefaultMaxPerIteration)}
}

// countFrom counts the actions of a share that the iteration has asked for. What is queued
// outside any iteration is not counted.
func (q queue) countFrom(queued []Action, s share) int {
	if q.it.ID == "" {
		return 0
	}
	count := 0
	for _, a := range queued {
		if a.Iteration == q.it.ID && q.shareOf(a.Kind) == s {
			count++
		}
	}
	return count
}

// Send checks r and takes the action at once, with no queue and no approval.
// It is for a person's own command.
func (o Outbox) Send(ctx context.Context, it *boucle.Iteration, r Request) (result string, err error) {
	q := o.open(it)
	if _, err := q.check(r); err != nil {
		return "", err
	}
	r.Args = schema.WithoutRepeatedKeys(r.Args)
	return q.kinds[r.Kind].Send(ctx, newAction(r))
}
