package looptest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
)

const (
	// callTimeout bounds a call that is meant to return by itself.
	callTimeout = 2 * time.Minute
	// hangTimeout is how long a runner is left to wait in the scenario Hang.
	hangTimeout = 300 * time.Millisecond
	// returnGrace is how long a runner has to return once its time is up.
	returnGrace = 10 * time.Second
)

// plainPrompt is sent where the prompt does not matter.
const plainPrompt = "Hello."

var errStuck = errors.New("it had not returned ten seconds after its context ended")

// A trial is one call of a runner, in one scenario.
type trial struct {
	scenario Scenario
	request  boucle.Request
	// check returns each thing that is wrong with what the runner returned.
	check func(outcome) []error
}

// An outcome is what a runner's Run returned, and when.
type outcome struct {
	resp           boucle.Response
	err            error
	started, ended time.Time
}

// isNot returns the one fault that o is not what want describes.
func (o outcome) isNot(want string) []error {
	const format = "want %s, got the answer %.100q (%d bytes) and the error %q"
	return []error{fmt.Errorf(format, want, o.resp.Text, len(o.resp.Text), fmt.Sprint(o.err))}
}

// runTrials goes on after a fault, so that its error lists all of them.
func runTrials(ctx context.Context, runnerFor func(Scenario) boucle.LLMRunner, trials []trial) error {
	dir, err := os.MkdirTemp("", "looptest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var faults []error
	triedAny := false
	for _, t := range trials {
		runner := runnerFor(t.scenario)
		if runner == nil {
			continue
		}
		triedAny = true
		t.request.Dir = dir
		for _, fault := range t.run(ctx, runner) {
			faults = append(faults, fmt.Errorf("%s: %w", t.scenario, fault))
		}
	}
	if !triedAny {
		return errors.New("looptest: every scenario was left out")
	}
	return errors.Join(faults...)
}

// run calls runner, and returns its faults. To panic or never to return is a
// fault even in a scenario that expects an error.
func (t trial) run(ctx context.Context, runner boucle.LLMRunner) []error {
	timeout := callTimeout
	if t.scenario == Hang {
		timeout = hangTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	got := outcome{started: time.Now()}
	done := make(chan error, 1)
	go func() {
		done <- panics.Catch(func() error {
			got.resp, got.err = runner.Run(ctx, t.request)
			return nil
		})
	}()
	select {
	case panicErr := <-done:
		if panicErr != nil {
			return []error{panicErr}
		}
		got.ended = time.Now()
		return t.check(got)
	case <-time.After(timeout + returnGrace):
		return []error{errStuck}
	}
}
