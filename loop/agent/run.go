package agent

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/pace"
)

// RunOnce runs one iteration, as [loop.Loop.RunOnce] does. A program that calls it in a loop of its own
// should ask [Agent.TakeQueuedRun] afterwards, or else "tell --now" waits for its next call.
func (a *Agent) RunOnce(ctx context.Context) (*boucle.Iteration, error) {
	return a.runOnce(ctx, 0)
}

// RunOrQueue is [Agent.RunOnce] for a person who has just left a message. If an iteration is
// in progress, it queues a run behind that one, and returns no iteration and no error. Unlike
// [Agent.Trigger], it needs no process that waits, has no limit on its rate, and brings no further
// run if the one in progress reads the message.
func (a *Agent) RunOrQueue(ctx context.Context) (*boucle.Iteration, error) {
	// The lock's holder may be a person's command, or a run that is just starting or ending.
	const pause, maxTries = 100 * time.Millisecond, 100
	for tries := 1; ; tries++ {
		it, runErr := a.RunOnce(ctx)
		if it != nil || !errors.Is(runErr, boucle.ErrBusy) || tries == maxTries {
			return it, runErr
		}
		if err := a.Inbox.QueueRun(a.Iteration(ctx)); err != nil {
			return nil, err
		}
		// A run that is still in progress now will look at the queue when it has ended.
		if status, _ := a.loopStatus(); status.Running != nil {
			return nil, nil
		}
		time.Sleep(pause)
		if !a.TakeQueuedRun(ctx) {
			return nil, ctx.Err() // the run that has just ended has dealt with it
		}
	}
}

// TakeQueuedRun reports whether [Agent.RunOrQueue] has queued a run, which the caller then has to
// start. [Run] and the command "run" ask after each iteration. Otherwise the person's message
// waits for the next.
func (a *Agent) TakeQueuedRun(ctx context.Context) bool {
	if a.Inbox == nil || ctx.Err() != nil {
		return false
	}
	isQueued, _ := a.Inbox.TakeQueuedRun(a.Iteration(ctx)) // each run reports trouble with the inbox
	return isQueued
}

// runOnce notes at what interval this process repeats, or zero, and runs an iteration.
func (a *Agent) runOnce(ctx context.Context, interval time.Duration) (*boucle.Iteration, error) {
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	a.noteInterval(interval)
	return l.RunOnce(ctx)
}

// Preview returns the prompt that the next iteration would have, as
// [loop.Loop.Preview] does. It calls no model.
func (a *Agent) Preview(ctx context.Context) (*boucle.Iteration, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	return l.Preview(ctx)
}

// RunOptions adjust [Run].
type RunOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Options are used each time that the folder is opened.
	Options
	// Interval is the time from one start to the next. The default is the
	// agent's own, as it is at each start.
	Interval time.Duration
	// OnIteration, if set, is given each iteration when it has ended, with the
	// error of [Agent.RunOnce]. If none could be started, it is nil.
	OnIteration func(it *boucle.Iteration, err error)
}

// Run keeps the agent in dir running until ctx ends, and then returns the
// context's error. It opens the folder anew for each iteration, so an edit takes
// effect at the next one, and so does the fix of a broken boucle.toml. In between, it
// listens to the agent's chat, and an [Agent.Trigger] ends its wait.
//
// Run returns early only if dir is no agent folder to begin with. Failed
// iterations are recorded and alerted, and do not stop it. Opts may be nil.
func Run(ctx context.Context, dir string, opts *RunOptions) error {
	opts = cmp.Or(opts, &RunOptions{})
	if opts.Interval < 0 {
		return errors.New("agent: RunOptions.Interval cannot be negative")
	}
	// Links are followed at each opening, so that one can be pointed at another folder.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	a, err := Open(dir, &opts.Options)
	if err != nil {
		return err
	}
	defer func() { a.noteInterval(0) }()

	early := &pace.Limit{Burst: pace.TriggerBurst}
	var openErr error
	for ctx.Err() == nil {
		interval := cmp.Or(opts.Interval, a.Interval)
		next := a.Config.Hours.NextStart(time.Now(), interval)
		if openErr != nil {
			opts.report(a, nil, openErr)
		} else {
			it, err := a.runOnce(ctx, interval)
			opts.report(a, it, err)
			if it != nil && it.Reason == boucle.ReasonStopped { // the person needs time for an undo
				next = a.Config.Hours.NextStart(time.Now(), interval)
			}
		}
		if !a.TakeQueuedRun(ctx) {
			a.waitUntil(ctx, next, early)
		}
		if ctx.Err() != nil {
			break
		}
		a, openErr = a.reopen(dir, opts.Options)
	}
	return ctx.Err()
}

// waitUntil returns at the given time, when ctx ends, or at a trigger that the limit allows.
// Until then it listens to the chat.
func (a *Agent) waitUntil(ctx context.Context, end time.Time, early *pace.Limit) {
	listener := a.listen(ctx, func(message string) { a.logger().Debug(message) }) // the next run reports it
	defer listener.stop()
	early.Wait(ctx, end, a.Config.TriggerGap, a.isTriggered)
}

// reopen opens the agent's folder again. If that fails, it returns a itself
// beside the error, so that the caller still has an interval and a logger.
func (a *Agent) reopen(dir string, opts Options) (*Agent, error) {
	fresh, err := Open(dir, &opts)
	if err != nil {
		return a, err
	}
	return fresh, nil
}

// report passes on the end of an attempt to run.
func (o *RunOptions) report(a *Agent, it *boucle.Iteration, err error) {
	if o.OnIteration != nil {
		o.OnIteration(it, err)
		return
	}
	if it == nil { // the loop has logged any other error
		a.logger().Warn("no iteration", "error", err)
	}
}
