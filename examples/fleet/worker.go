package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/lock"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// A host runs iterations on this machine.
type host struct{ name, cache string }

// serve works until SIGTERM, and then lets its iterations finish.
func serve(f fleet, cache string, models int) error {
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w: name a folder with -cache", err)
		}
		cache = filepath.Join(base, "boucle-fleet")
	}
	cache, err := filepath.Abs(cache)
	machine, nameErr := os.Hostname()
	if err := errors.Join(err, nameErr, os.MkdirAll(cache, 0o700)); err != nil {
		return err
	}
	worker.SetStickyWorkflowCacheSize(0) // so that no tick waits for a worker that has died
	w := worker.New(f.Client, taskQueue, worker.Options{MaxConcurrentActivityExecutionSize: models, WorkerStopTimeout: 12 * time.Hour, DisableEagerActivities: true})
	w.RegisterWorkflow(Tick)
	w.RegisterActivity(&host{fmt.Sprint(machine, ":", os.Getpid()), cache})
	return w.Run(worker.InterruptCh())
}

// Iterate is the activity: update the clone, run once, and hand the state on.
func (h *host) Iterate(ctx context.Context, spec Agent, baton Baton) (Baton, error) {
	ctx, pulse := startPulse(ctx, spec.DeadAfter, baton)
	defer pulse.stop()
	dir := cloneDir(h.cache, spec)
	held, err := lock.Wait(ctx, dir+".lock") // after a freeze, an older iteration may still be here
	if err != nil {
		return baton, err
	}
	defer held.Release()

	// Work that was not pushed is of use only if no other worker has run since.
	unpushed := slices.ContainsFunc(baton.Last.Pushes, func(p boucle.PushResult) bool { return p.Error != "" })
	fetchErr := refresh(ctx, dir, spec.URL, unpushed && baton.Worker == h.name && !baton.Lost)
	a, err := open(dir)
	if err != nil {
		return baton, err
	}
	adapt(a, spec)
	a.Config.Hooks = slices.Insert(a.Config.Hooks, 0, boucle.Hook(pulse), boucle.On(boucle.StageAdmit, func(ctx context.Context, it *boucle.Iteration) error {
		if fetchErr != nil {
			return &boucle.Failure{Reason: "fetch", Err: fetchErr}
		}
		if unpushed && baton.Last.Commit != "" && git(ctx, "-C", dir, "merge-base", "--is-ancestor", baton.Last.Commit, "HEAD") != nil {
			it.AddProblem(boucle.Problem{Source: "fleet", Text: "the last iteration's work was not pushed and is not in this clone: do it anew"})
		}
		return nil
	}))
	l, err := loop.New(a.Config)
	if err != nil {
		return baton, err
	}
	outside := a.Iteration(ctx)
	if fetchErr != nil {
		spec.Decisions = nil // they wait for a clone that has their actions
	}
	if err := takeOver(ctx, a, outside, spec, baton); err != nil {
		return baton, err
	}

	baton.Worker, baton.Lost = h.name, false
	pulse.carry(func(now Baton) Baton { // what counts if this worker dies
		status, _ := l.Status()
		if state, err := outside.State.Export(); err == nil && status.Running != nil {
			return Baton{State: state, Last: *status.Running, Worker: h.name, Waiting: now.Waiting}
		}
		return now
	})
	it, err := l.RunOnce(ctx)
	if it == nil {
		return baton, err
	}
	baton.Last = it.Snapshot()
	if status, _ := l.Status(); status.Last != nil && status.Last.ID == it.ID {
		baton.Last = *status.Last // redacted, and bounded
	}
	actions, listErr := a.Outbox.List(outside)
	if listErr == nil {
		baton.Waiting = slices.DeleteFunc(actions, func(action outbox.Action) bool { return !waits(action) })
	}
	baton.State, err = outside.State.Export()
	return baton, err
}

func waits(a outbox.Action) bool {
	return a.State == outbox.Waiting || a.State == outbox.Uncertain || a.State == outbox.Manual
}

// adapt makes an agent safe to run on a worker that may be out of date.
func adapt(a *agent.Agent, spec Agent) {
	a.Config.Name, a.Config.Logger = spec.Name, slog.With("agent", spec.Name)
	a.Outbox.AfterPush = true
	if len(a.Alerts.Channels) == 0 && os.Getenv("FLEET_ALERT_URL") != "" {
		a.Alerts.Channels = []alert.Channel{alert.Webhook{URL: credentials.Env("FLEET_ALERT_URL"), Format: os.Getenv("FLEET_ALERT_FORMAT")}}
	}
	i := slices.IndexFunc(a.Pushers, func(p *gitpush.Pusher) bool { return p.Dir == a.Config.Dir })
	if i < 0 {
		own := &gitpush.Pusher{Dir: a.Config.Dir}
		i, a.Pushers, a.Config.Pushers = len(a.Pushers), append(a.Pushers, own), append(a.Config.Pushers, own)
	}
	// The agent's own checks stay, but its work goes to where it was cloned from.
	own := a.Pushers[i]
	own.URL, own.Branch, own.Credential, own.PullRequest, own.RefuseMoved = "", "", nil, false, true
	for name, c := range a.Credentials {
		if oauth, ok := c.(linearoauth.Provider); ok && oauth.AuthorizationCode {
			a.Err = fmt.Errorf("workers cannot share the rotating token of [credentials.%s]: use client credentials", name)
		}
	}
}

// takeOver installs the state, counts a lost iteration, and applies decisions.
func takeOver(ctx context.Context, a *agent.Agent, outside *boucle.Iteration, spec Agent, baton Baton) error {
	if err := outside.State.Import(baton.State); err != nil {
		return err
	}
	if baton.Lost {
		lost := a.Iteration(ctx)
		lost.Record = baton.Last
		if err := errors.Join(a.Budget.Handle(ctx, boucle.StageDone, lost), a.Alerts.Handle(ctx, boucle.StageDone, lost)); err != nil {
			lost.Logger.Warn("the lost iteration was not fully counted", "error", err)
		}
	}
	// Each decision is used once: a second would send an uncertain action again.
	const key = "fleet.decided"
	var used time.Time
	actions, err := a.Outbox.List(outside)
	err = errors.Join(err, outside.State.Load(key, &used))
	for _, d := range spec.Decisions {
		if !d.Made.After(used) {
			continue
		}
		i := slices.IndexFunc(actions, func(action outbox.Action) bool { return waits(action) && action.Digest() == d.Digest })
		if i >= 0 && d.Approve && actions[i].State != outbox.Manual {
			err = errors.Join(err, a.Outbox.Approve(outside, actions[i]))
		} else if i >= 0 && !d.Approve {
			err = errors.Join(err, a.Outbox.Reject(outside, actions[i], ""))
		}
		err = errors.Join(err, outside.State.Save(key, d.Made))
	}
	return err
}
