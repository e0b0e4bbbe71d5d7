package loop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
)

// A run is the working state of one iteration.
type run struct {
	*Loop
	it    *boucle.Iteration
	past  past
	dead  *boucle.Record // a run that was killed, if this one found any
	trees []*tree
	held  bool  // a hook wants a person to look before anything is sent
	heard bool  // the model has read this prompt
	err   error // the first failure
}

func (l *Loop) newRun() *run {
	now := time.Now().UTC()
	id := now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
	it := l.iteration(boucle.Record{ID: id, Agent: l.cfg.Name, Started: now, Outcome: boucle.OutcomeOK})
	if l.cfg.Memory != nil {
		it.Tools = boucle.MemoryTools(l.cfg.Memory)
	}
	it.Tools = slices.Concat(it.Tools, l.cfg.Tools)
	return &run{Loop: l, it: it}
}

func (l *Loop) iteration(rec boucle.Record) *boucle.Iteration {
	it := &boucle.Iteration{Record: rec, Dir: l.cfg.Dir, WorkTrees: slices.Clone(l.cfg.WorkTrees), State: l.state, Memory: l.cfg.Memory}
	it.Wording = l.cfg.Wording
	it.Logger = secret.Logger(l.cfg.Logger, it.Secrets)
	return it
}

type step func(context.Context) error

// steps runs each step until one fails or skips, and reports whether none did.
// An error that names no reason is the state's.
func (r *run) steps(ctx context.Context, steps ...step) bool {
	for _, s := range steps {
		err := context.Cause(ctx)
		if err == nil {
			err = s(ctx)
		}
		if skip, ok := errors.AsType[*boucle.SkipError](err); ok && r.it.Model == "" { // the call is still to come
			r.skip(skip.Reason, skip.Error())
			return false
		}
		if err != nil {
			r.fail(ctx, boucle.ReasonState, err)
			return false
		}
	}
	return true
}

// stage returns the step that calls the hooks, up to the first that fails.
func (r *run) stage(stage boucle.Stage) step {
	return func(ctx context.Context) error {
		for _, h := range r.hooks(stage) {
			if err := safely(func() error { return h.Handle(ctx, stage, r.it) }); err != nil {
				r.held = r.held || boucle.NeedsPerson(err)
				return because(boucle.ReasonHook, err)
			}
		}
		return nil
	}
}

// hooks returns the hooks in the order in which they are called at a stage.
// The pushers that are hooks come first when it is time to pull, and otherwise
// after any guard. Every [boucle.LastHook] follows all of those.
func (l *Loop) hooks(stage boucle.Stage) []boucle.Hook {
	var pushers []boucle.Hook
	for _, pusher := range l.cfg.Pushers {
		if hook, ok := pusher.(boucle.Hook); ok {
			pushers = append(pushers, hook)
		}
	}
	all := slices.Concat(l.cfg.Hooks, pushers)
	if stage == boucle.StagePreRun {
		all = slices.Concat(pushers, l.cfg.Hooks)
	}

	var ordinary, last []boucle.Hook
	for _, hook := range all {
		if _, runsLast := hook.(boucle.LastHook); runsLast {
			last = append(last, hook)
		} else {
			ordinary = append(ordinary, hook)
		}
	}
	return slices.Concat(ordinary, last)
}

func (r *run) skip(reason boucle.Reason, detail string) {
	r.it.Outcome, r.it.Reason, r.it.Detail = boucle.OutcomeSkipped, cmp.Or(reason, boucle.ReasonIdle), detail
}

// fail makes the first failure the outcome, and any later one a problem.
func (r *run) fail(ctx context.Context, fallback boucle.Reason, err error) {
	reason := reasonOf(because(fallback, err))
	if ctx.Err() != nil {
		reason, err = boucle.ReasonInterrupted, fmt.Errorf("stopped before it had finished: %w", context.Cause(ctx))
	}
	if r.err != nil {
		if reason != boucle.ReasonInterrupted {
			r.it.AddProblem(boucle.Problem{Source: string(reason), Text: err.Error(), NeedsPerson: boucle.NeedsPerson(err)})
		}
		return
	}
	r.it.Outcome, r.it.Reason, r.it.Detail = boucle.OutcomeFailed, reason, r.redact(err.Error())
	r.it.NeedsPerson = boucle.NeedsPerson(err)
	r.err = &boucle.Failure{Reason: reason, Err: reworded{r.it.Detail, err}, NeedsPerson: r.it.NeedsPerson}
}

func (r *run) problem(source string, err error) {
	r.it.AddProblem(boucle.Problem{Source: source, Text: err.Error(), NeedsPerson: boucle.NeedsPerson(err)})
}

func (r *run) redact(s string) string { return secret.Redact(s, r.it.Secrets()) }

// because gives err a reason, unless it has one.
func because(reason boucle.Reason, err error) error {
	if err == nil || reasonOf(err) != "" {
		return err
	}
	return &boucle.Failure{Reason: reason, Err: err, NeedsPerson: boucle.NeedsPerson(err)}
}

func reasonOf(err error) boucle.Reason {
	f, ok := errors.AsType[*boucle.Failure](err)
	switch {
	case ok && f.Reason != "":
		return f.Reason
	case errors.Is(err, boucle.ErrAuth):
		return boucle.ReasonAuth
	case errors.Is(err, boucle.ErrBilling):
		return boucle.ReasonBilling
	}
	return ""
}

// reworded is an error with its secrets taken out.
type reworded struct {
	text string
	err  error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.err }

// safely turns a panic in someone's part into an error, so that the
// iteration is still recorded.
func safely(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}
