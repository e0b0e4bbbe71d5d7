package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
)

// Forever is the [Kind.Window] of a service that always knows an id again.
const Forever = time.Duration(math.MaxInt64)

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

// A Kind is one sort of action. [KindFor] and [NewKind] make one with typed
// arguments.
type Kind struct {
	// Name is also the tool's, such as "linear_comment".
	Name string
	// Description is the tool's.
	Description string
	// Schema is the JSON Schema of the arguments. An [Outbox] refuses a request
	// that it does not allow, and holds such a file in the queue as [Invalid].
	// A schema that cannot be compiled is not enforced, and the iteration gets
	// a problem that says so.
	Schema json.RawMessage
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
	// IsEarly, if set, reports whether an action has to stay in the queue for now, as a
	// reply does until the fix that it speaks of is pushed. Until then a new request with
	// its key takes its place. IsEarly uses no network, and does not write to the State.
	IsEarly func(it *boucle.Iteration, a Action) bool
	// MaxPerIteration, if set, is a limit for this kind alone, whose actions
	// then do not count toward [Outbox.MaxPerIteration].
	MaxPerIteration int
}

// KindFor is like [NewKind], with the schema derived from the struct Args. The
// package [github.com/boucle-go/boucle/loop/tool] lists the tags that it reads.
// A field is required unless its json tag has "omitempty" or "omitzero".
//
// KindFor panics if Args is not a struct, holds something that JSON cannot
// express, or has a tag that cannot be read.
func KindFor[Args any](
	name, description string,
	check func(Args) (key string, err error),
	send func(ctx context.Context, id string, args Args) (string, error),
) Kind {
	return NewKind(name, description, string(schema.For[Args]()), check, send)
}

// NewKind returns a [Kind] whose arguments are decoded into an Args, as for
// [boucle.NewTool]. The function check may be nil.
//
// Neither check nor send ever gets arguments that the schema does not allow,
// even if the kind's Check or Send is called without an [Outbox].
func NewKind[Args any](
	name, description, schema string,
	check func(Args) (key string, err error),
	send func(ctx context.Context, id string, args Args) (string, error),
) Kind {
	validator := newValidator(name, json.RawMessage(schema))
	return Kind{
		Name:        name,
		Description: description,
		Schema:      json.RawMessage(schema),
		Check: func(r Request) (string, error) {
			args, err := decodeArgs[Args](nil, validator, r.Args)
			if err != nil {
				return "", err
			}
			if check == nil {
				return "", nil
			}
			return check(args)
		},
		Send: func(ctx context.Context, a Action) (string, error) {
			args, err := decodeArgs[Args](boucle.FromContext(ctx), validator, a.Args)
			if err != nil {
				return "", withClass(err, ErrRefused)
			}
			return send(ctx, a.ID, args)
		},
	}
}

// decodeArgs validates raw and decodes it. The iteration may be nil.
func decodeArgs[Args any](it *boucle.Iteration, v validator, raw json.RawMessage) (Args, error) {
	var args Args
	if err := v.validate(it, raw); err != nil {
		return args, err
	}
	decoder := json.NewDecoder(bytes.NewReader(schema.WithoutRepeatedKeys(raw)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&args); err != nil {
		return args, fmt.Errorf("arguments of %s: %w", v.kindName, err)
	}
	return args, nil
}

// A validator holds arguments to a kind's schema. It compiles the schema once,
// and only when it is first needed, since most kinds go unused in an iteration.
type validator struct {
	kindName string
	compile  func() (*schema.Validator, error)
}

func newValidator(kindName string, raw json.RawMessage) validator {
	compile := func() (*schema.Validator, error) { return schema.Compile(raw) }
	return validator{kindName: kindName, compile: sync.OnceValues(compile)}
}

// validate returns what is wrong with args. As for a tool, a schema that cannot
// be compiled allows everything, and the iteration is told unless it is nil.
func (v validator) validate(it *boucle.Iteration, args json.RawMessage) error {
	compiled, err := v.compile()
	if err != nil {
		schema.ReportUnenforced(it, v.kindName, err)
		return nil
	}
	if err := compiled.Check(args); err != nil {
		return fmt.Errorf("arguments of %s: %w", v.kindName, err)
	}
	return nil
}

// requireText fails if the named argument is blank, which a schema lets pass.
func requireText(name, value string) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("%s is missing", name)
	}
	return nil
}

// withClass returns an error that reads as err, and also wraps class, such as
// [ErrRefused].
func withClass(err, class error) error { return classedError{err: err, class: class} }

type classedError struct{ err, class error }

func (e classedError) Error() string   { return e.err.Error() }
func (e classedError) Unwrap() []error { return []error{e.err, e.class} }
