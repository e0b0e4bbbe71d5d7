package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
)

// A run is the working state of one iteration: the [boucle.Iteration] that the
// parts see, and beside it what only the loop needs.
//
// Only the goroutine that called RunOnce or Preview changes its fields. Sources,
// tools and the runner's events reach the iteration from other goroutines, so
// the loop changes the record only through the iteration's methods, above all
// Update. Only [Loop.newRun] makes a run, and it loads the past, so that no run
// can save a past that it has not read.
//
// A run is never saved. What outlives a crash is its [marker], which holds the
// record as of the last checkpoint, its [callNote], and the files in the work trees.
// From those the next run records this one and commits its work.
type run struct {
	*Loop
	it *boucle.Iteration

	// past is what earlier iterations left. This one is added when it ends.
	past past
	// killed is a killed run that this one has found, until that has had its
	// done hooks. It is usually nil.
	killed *killedRun
	// triggered are the sections of the triggers that this run has chosen for its prompt.
	triggered []boucle.Section
	// leftovers is the agent's work that is not on its branch.
	leftovers leftovers

	// trees are the work trees, the agent folder first, and offered those of them
	// that the model is given.
	trees, offered []*tree
	// claims are the checkouts of the trees and the pushers.
	claims []*claim
	// pusherClaims has the claim of each of Config.Pushers, or nil for one without.
	pusherClaims []*claim
	// damage has, for each folder whose repository has been looked at, what could not be repaired.
	damage map[string]error
	// repaired means that some repository has been repaired.
	repaired bool
	// openedAhead is the result of [Loop.openAhead], until it has been taken.
	openedAhead <-chan *git.Repo
	// stateDamage names a damaged value of the state that a commit needs, or is nil.
	stateDamage error
	// call is set from just before a model call until its work has been dealt with.
	call *callNote

	// onlyCallRefused means that the iteration has failed because a model call could
	// not help, which is no reason to keep back earlier work and actions.
	onlyCallRefused bool
	// modelCalled means that it is too late to skip the iteration.
	modelCalled bool
	// promptDelivered means that the model has read this prompt, and so has
	// been told of the past.
	promptDelivered bool
	// held means that this run has placed a [Hold], whether or not it could be saved.
	held bool
	// callStaysOpen means that the hold or the leftovers could not be saved. The note of the call then
	// stays for the next run to review, and this one must not move a branch before that.
	callStaysOpen bool
	// reported are the errors that failOnce has been given.
	reported []error
	// traceTrouble keeps trouble with Config.Trace to one problem.
	traceTrouble sync.Once
	// err is the first failure, which is the iteration's outcome.
	err error
}

// newRun starts an iteration. It writes nothing.
func (l *Loop) newRun() *run {
	now := time.Now().UTC()
	r := &run{Loop: l}
	r.it = l.newIteration(boucle.Record{
		ID:      history.NewID(now),
		Agent:   l.cfg.Name,
		Started: now,
		Outcome: boucle.OutcomeOK,
	})
	r.it.Tools = slices.Concat(r.memoryTools(), l.cfg.Tools)

	if err := l.state.Load(layout.PastKey, &r.past); err != nil {
		r.tellOperator("state", err) // the past is only history, and is written anew
	}
	r.it.Previous = r.past.Last
	r.loadLeftovers()
	return r
}

// newIteration returns the iteration through which parts see rec.
func (l *Loop) newIteration(rec boucle.Record) *boucle.Iteration {
	it := &boucle.Iteration{
		Record:    rec,
		Dir:       l.cfg.Dir,
		WorkTrees: slices.Clone(l.cfg.WorkTrees),
		State:     l.state,
		Memory:    l.cfg.Memory,
		Wording:   l.cfg.Wording,
		MaxTokens: l.cfg.MaxTokens,
	}
	it.Logger = secret.Logger(l.cfg.Logger, it.Secrets)
	return it
}

// A step is a part of an iteration that can fail it or skip it.
type step func(context.Context) error

// runSteps takes each step until one fails or skips, or ctx ends. It reports
// whether it got through them all.
func (r *run) runSteps(ctx context.Context, steps ...step) bool {
	for _, takeStep := range steps {
		if err := context.Cause(ctx); err != nil {
			r.skipOrFail(ctx, err)
			return false
		}
		if err := takeStep(ctx); err != nil {
			r.skipOrFail(ctx, err)
			return false
		}
	}
	return true
}

// skipOrFail makes an outcome of a step's error. An error that names no reason
// is put down to the state.
func (r *run) skipOrFail(ctx context.Context, err error) {
	if errors.Is(err, errFailedAlready) {
		return
	}
	if skip, ok := errors.AsType[*boucle.SkipError](err); ok && !r.modelCalled {
		r.skip(skip.Reason, skip.Error())
		return
	}
	r.fail(ctx, boucle.ReasonState, err)
}

// skip makes the outcome a skip.
func (r *run) skip(reason boucle.Reason, detail string) {
	r.it.Update(func(rec *boucle.Record) {
		rec.Outcome = boucle.OutcomeSkipped
		rec.Reason = cmp.Or(reason, boucle.ReasonIdle)
		rec.Detail = detail
	})
}

// fail makes the first failure the outcome, and any later one a problem. The
// fallback is the reason for an error that names none. Once ctx has ended, any
// error counts as the interruption, or as the stop.
func (r *run) fail(ctx context.Context, fallback boucle.Reason, err error) {
	if errors.Is(context.Cause(ctx), errStopped) {
		r.recordStop()
		return
	}
	reason := cmp.Or(reasonOf(err), fallback)
	if ctx.Err() != nil {
		reason = boucle.ReasonInterrupted
		err = fmt.Errorf("stopped before it had finished: %w", context.Cause(ctx))
	}
	if r.err != nil {
		if reason != boucle.ReasonInterrupted {
			r.addProblem(string(reason), err)
		}
		return
	}

	failure := &boucle.Failure{Reason: reason, Err: r.redactError(err), NeedsPerson: boucle.NeedsPerson(err)}
	r.err = failure
	r.it.Update(func(rec *boucle.Record) {
		rec.Outcome = boucle.OutcomeFailed
		rec.Reason = failure.Reason
		rec.Detail = failure.Error()
		rec.NeedsPerson = failure.NeedsPerson
	})
}

// failOnce is [run.fail] for trouble that several steps may meet, such as a
// checkout on the wrong branch.
func (r *run) failOnce(ctx context.Context, fallback boucle.Reason, err error) {
	if !slices.ContainsFunc(r.reported, func(earlier error) bool { return errors.Is(err, earlier) }) {
		r.reported = append(r.reported, err)
		r.fail(ctx, fallback, err)
	}
}

// addProblem records err without failing the iteration.
func (r *run) addProblem(source string, err error) {
	r.it.AddProblem(boucle.Problem{Source: source, Text: err.Error(), NeedsPerson: boucle.NeedsPerson(err)})
}

// tellOperator is [run.addProblem] for trouble that the model can do nothing about.
func (r *run) tellOperator(source string, err error) {
	r.it.AddProblem(boucle.Problem{
		Source:      source,
		Text:        err.Error(),
		NeedsPerson: boucle.NeedsPerson(err),
		ForOperator: true,
	})
}

// redact takes the secrets out of s.
func (r *run) redact(s string) string {
	return secret.Redact(s, r.it.Secrets())
}

// redactError returns an error that wraps err, with no secrets in its text.
func (r *run) redactError(err error) error {
	return secret.RedactError(err, r.it.Secrets())
}
