package loop

import (
	"context"
	"errors"

	"github.com/boucle-go/boucle"
)

// A Span is a stretch of an iteration, as [Config.Trace] is told of it.
type Span struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Kind says what sort of work it is.
	Kind SpanKind
	// Name tells it from the others of its kind, if there can be several.
	Name string
}

// A SpanKind is a sort of [Span]. Later releases may add kinds.
type SpanKind string

// The kinds of span. Each is inside the iteration's.
const (
	SpanIteration SpanKind = "iteration" // from the lock to the done hooks; named after the agent
	SpanRecover   SpanKind = "recover"   // keeping the work of a run that was killed
	SpanHooks     SpanKind = "hooks"     // all the hooks at one stage; named after the stage
	SpanGather    SpanKind = "gather"    // making the prompt
	SpanSource    SpanKind = "source"    // one source, inside the gathering; named after it
	SpanModel     SpanKind = "model"     // the call of the runner; named after it
	SpanTool      SpanKind = "tool"      // one call of a tool that the loop has offered; named after it
	SpanCommit    SpanKind = "commit"    // committing the model's work
	SpanPush      SpanKind = "push"      // one call of a pusher, with its checks; named after it
)

// errForeignContext is the problem with a context that would not end with the iteration's.
var errForeignContext = errors.New("loop: Config.Trace has to return the context that it is given, or a child of that")

// startSpan tells [Config.Trace] that a span begins. It returns the context for the span's work,
// and the function that ends it. Any goroutine may call it. Trouble with tracing is only a problem.
func (r *run) startSpan(ctx context.Context, kind SpanKind, name string) (context.Context, func(error)) {
	if r.cfg.Trace == nil || r.it.DryRun {
		return ctx, func(error) {}
	}
	inner := ctx
	var end func(error)
	r.callTracer(func() error {
		var returned context.Context
		returned, end = r.cfg.Trace(ctx, Span{Kind: kind, Name: r.redact(name)})
		if returned == nil {
			return nil
		}
		if boucle.FromContext(returned) != r.it {
			return errForeignContext
		}
		inner = returned
		return nil
	})
	return inner, func(err error) {
		if end == nil {
			return
		}
		if _, isSkip := errors.AsType[*boucle.SkipError](err); isSkip {
			err = nil
		}
		r.callTracer(func() error {
			end(r.redactError(err))
			return nil
		})
	}
}

// callTracer reports only the first trouble, since every span would have the same.
func (r *run) callTracer(call func() error) {
	if err := callPart(call); err != nil {
		r.traceTrouble.Do(func() { r.tellOperator("trace", err) })
	}
}
