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
package outbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/actionid"
	"github.com/boucle-go/boucle/internal/secret"
)

const (
	// DefaultMaxPerIteration bounds what one iteration queues, and what it sends.
	DefaultMaxPerIteration = 10
	// Forever is the [Kind.Window] of a service that always knows an id again.
	Forever = time.Duration(1<<63 - 1)

	maxArgs = 256 << 10
)

// What a [Kind.Send] wraps to say what became of an action. After any other
// error, the action may or may not have been taken.
var (
	// ErrRefused means that it will never succeed.
	ErrRefused = errors.New("refused")
	// ErrNotSent means that nothing happened, so it is safe to try again.
	// So does [boucle.ErrAuth].
	ErrNotSent = errors.New("not sent")
	// ErrManual means that only a person can do it.
	ErrManual = errors.New("left for a person")
)

// A Kind is one sort of action. [NewKind] makes one with typed arguments.
type Kind struct {
	// Name is also the tool's, such as "linear_comment".
	Name string
	// Description and Schema are the tool's.
	Description string
	Schema      json.RawMessage
	// NeedsApproval holds each action until a person approves it.
	NeedsApproval bool
	// Window is for how long after a first attempt the service knows the id
	// again, and ignores a repeat. Zero means that no repeat is safe.
	Window time.Duration
	// Check refuses bad arguments, before an action is queued and again before
	// it is sent. It should need no network. It may return a key, such as the
	// id of what is being answered: there is only ever one action for a key.
	Check func(r Request) (key string, err error)
	// Send takes the action, and says in a line what came of it.
	Send func(ctx context.Context, a Action) (result string, err error)
}

// NewKind returns a [Kind] whose arguments are decoded into an Args, as for
// [boucle.NewTool]. The function check may be nil.
func NewKind[Args any](name, description, schema string, check func(Args) (key string, err error), send func(ctx context.Context, id string, args Args) (string, error)) Kind {
	decode := func(raw json.RawMessage) (args Args, err error) {
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.DisallowUnknownFields()
		if err = dec.Decode(&args); err != nil {
			err = fmt.Errorf("arguments of %s: %w", name, err)
		}
		return args, err
	}
	return Kind{
		Name: name, Description: description, Schema: json.RawMessage(schema),
		Check: func(r Request) (string, error) {
			args, err := decode(r.Args)
			if err != nil || check == nil {
				return "", err
			}
			return check(args)
		},
		Send: func(ctx context.Context, a Action) (string, error) {
			args, err := decode(a.Args)
			if err != nil {
				return "", err
			}
			return send(ctx, a.ID, args)
		},
	}
}

// An Outbox is a [boucle.Hook], which offers the tools and sends, and a
// [boucle.ContextSource], which tells the model what became of its actions.
// List it as both.
//
// Its methods use only the Dir, State, Agent and ID of the iteration that they
// are given, so outside a run, fill those in by hand.
type Outbox struct {
	// Kinds are the actions on offer.
	Kinds []Kind
	// MaxPerIteration defaults to [DefaultMaxPerIteration].
	MaxPerIteration int
	// AfterPush holds every action until the work is pushed, as if it had asked.
	AfterPush bool
}

func (o Outbox) limit() int { return cmp.Or(o.MaxPerIteration, DefaultMaxPerIteration) }

func (o Outbox) kind(name string) (Kind, bool) {
	i := slices.IndexFunc(o.Kinds, func(k Kind) bool { return k.Name == name })
	if i < 0 {
		return Kind{}, false
	}
	return o.Kinds[i], true
}

func (o Outbox) check(it *boucle.Iteration, r Request) (k Kind, key string, err error) {
	k, ok := o.kind(r.Kind)
	switch found := secret.Find(string(r.Args), it.Secrets()); {
	case !ok:
		err = fmt.Errorf("no action of the kind %q is set up", r.Kind)
	case len(r.Args) > maxArgs:
		err = fmt.Errorf("the action is over the limit of %d KiB: shorten it", maxArgs>>10)
	case found != "":
		err = fmt.Errorf("the action holds %s: take that out", found)
	case k.Check != nil:
		key, err = k.Check(r)
	}
	return k, key, err
}

// Queue checks r and writes its file. If an equal request is waiting, it
// returns that one.
func (o Outbox) Queue(it *boucle.Iteration, r Request) (a Action, err error) {
	_, key, err := o.check(it, r)
	if err != nil {
		return a, err
	}
	a = Action{ID: actionid.New(rand.Text()), Request: r, Iteration: it.ID, Created: time.Now().UTC()}
	if key != "" {
		a.ID = actionid.New(fmt.Sprintln(it.Agent, r.Kind, key))
	}
	err = o.locked(it, func(l ledger, actions []Action) error {
		queued := 0
		for _, old := range actions {
			if old.Kind == r.Kind && canonical(old.Args) == canonical(r.Args) && !old.State.ended() {
				a = old
				return nil
			}
			if old.ID == a.ID && old.State != Invalid {
				return fmt.Errorf("there is already an action for %s: %s is %s", key, old.ID, old.State)
			}
			if old.Iteration == it.ID && it.ID != "" {
				queued++
			}
		}
		if l[a.ID].State == Sent {
			return fmt.Errorf("there is already an action for %s: %s is %s", key, a.ID, Sent)
		}
		if queued >= o.limit() {
			return fmt.Errorf("this iteration has queued its limit of %d actions: leave the rest for the next", o.limit())
		}
		delete(l, a.ID) // one that failed or was rejected may be asked for anew
		a = o.judge(it, a, l)
		return write(it.Dir, queueDir, a)
	})
	return a, err
}

// Send takes an action at once, with no queue and no approval. It is for a
// person's own command.
func (o Outbox) Send(ctx context.Context, it *boucle.Iteration, r Request) (result string, err error) {
	k, _, err := o.check(it, r)
	if err != nil {
		return "", err
	}
	return k.Send(ctx, Action{ID: actionid.New(rand.Text()), Request: r, Created: time.Now().UTC()})
}

// tool offers k, with the further argument after_push.
func (o Outbox) tool(it *boucle.Iteration, k Kind) (boucle.Tool, error) {
	var schema, properties map[string]json.RawMessage
	if err := json.Unmarshal(k.Schema, &schema); err != nil || schema == nil {
		return boucle.Tool{}, fmt.Errorf("the schema of the action %s is not a JSON object", k.Name)
	}
	if json.Unmarshal(schema["properties"], &properties) != nil || properties == nil {
		properties = map[string]json.RawMessage{}
	}
	properties["after_push"] = json.RawMessage(`{"type":"boolean","description":"wait until this iteration's work is pushed"}`)
	schema["properties"], _ = json.Marshal(properties) // both hold only valid JSON
	raw, _ := json.Marshal(schema)
	description := k.Description + " It is sent after this iteration"
	if k.NeedsApproval {
		description += ", once a person approves"
	}
	return boucle.NewTool(k.Name, description+".", string(raw), func(_ context.Context, args map[string]json.RawMessage) (boucle.ToolResult, error) {
		r := Request{Kind: k.Name, AfterPush: string(args["after_push"]) == "true"}
		delete(args, "after_push")
		r.Args, _ = json.Marshal(args)
		a, err := o.Queue(it, r)
		if err != nil {
			return boucle.ToolResult{}, err
		}
		data, err := json.Marshal(a)
		return boucle.ToolResult{Text: strings.TrimSpace(fmt.Sprintf("Queued as %s (%s). %s", a.ID, a.State, a.Detail)), Data: data}, err
	}), nil
}
