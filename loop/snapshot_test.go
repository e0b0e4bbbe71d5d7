package loop_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// takeSnapshots returns a hook that takes snapshots of each iteration that it
// meets, from then until the end of the test.
func takeSnapshots(t *testing.T) boucle.Hook {
	var readers sync.WaitGroup
	t.Cleanup(readers.Wait)
	seen := map[*boucle.Iteration]bool{}
	return boucle.HookFunc(func(_ context.Context, _ boucle.Stage, it *boucle.Iteration) error {
		if seen[it] {
			return nil
		}
		seen[it] = true
		readers.Go(func() {
			for t.Context().Err() == nil {
				it.Snapshot()
				time.Sleep(50 * time.Microsecond)
			}
		})
		return nil
	})
}

// The race detector makes the main assertion here, so run this with -race.
func TestSnapshotsMayBeTakenAtAnyTime(t *testing.T) {
	const secret = "hunter2-hunter2"
	work := step{Files: files{"a": "1"}, Usage: boucle.Usage{CostUSD: 1}}
	cases := map[string]struct {
		step   step
		hook   boucle.Hook
		killed bool
		want   string
	}{
		"ok":                {step: work, want: "ok"},
		"skipped by a hook": {hook: failAt(boucle.StageAdmit, &boucle.SkipError{}), want: "skipped idle"},
		"skipped for quota": {step: step{Err: &boucle.QuotaError{}}, want: "skipped quota"},
		"failed":            {step: step{Err: errors.New("it broke")}, want: "failed model"},
		"pushed twice":      {step: work, hook: writeReceipt(), want: "ok"},
		"recovered":         {killed: true, want: "ok"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.killed {
				r.runAndKill(boucle.StagePostLLM)
			}
			r.model.Then(c.step)
			r.Sources = []boucle.ContextSource{source("s", boucle.Section{Text: "Some text."})}
			push := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
				return boucle.PushResult{Sent: true}, nil
			}
			r.Pushers = []boucle.Pusher{boucle.PusherFunc(push)}
			r.Hooks = []boucle.Hook{takeSnapshots(t), leakInProblem(secret)}
			if c.hook != nil {
				r.Hooks = append(r.Hooks, c.hook)
			}
			it := r.run(c.want)
			testenv.Contains(t, fmt.Sprint(it.Snapshot().Problems), "[redacted]")
		})
	}
}
