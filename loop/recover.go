package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

const markerKey = "running"

// A marker exists from a run's first step to its last, so one that the next
// run finds was left by a run that died.
type marker struct {
	PID    int           `json:"pid"`
	Record boucle.Record `json:"record"`
	// Dead is a run that this one has found dead and not yet seen to.
	Dead *boucle.Record `json:"dead,omitempty"`
}

// Unfinished reports whether a run with this [Config.StateDir] has started
// and not ended: it is in progress, or it was killed.
func Unfinished(stateDir string) bool {
	var m marker
	return localState(stateDir).Load(markerKey, &m) != nil || m.PID != 0
}

// checkpoint saves what is to be recorded if this process dies now.
func (r *run) checkpoint(inFlight boucle.Usage) error {
	rec := r.it.Snapshot()
	rec.Usage = rec.Plus(inFlight)
	return r.local.Save(markerKey, marker{os.Getpid(), r.forLog(rec), r.dead})
}

// findDead ends what a dead run left running, and records that run.
func (r *run) findDead(ctx context.Context) error {
	var m marker
	if err := r.local.Load(markerKey, &m); err != nil {
		r.problem("state", err)
	}
	if err := r.loadPast(ctx); err != nil {
		return err
	}
	if m.PID != 0 {
		dead := m.Record
		leftovers := proc.Sweep(dead.ID)
		if last := r.past.Last; last != nil && last.ID == dead.ID {
			dead = *last // it got as far as its done hooks
		} else {
			dead.Outcome, dead.Reason, dead.NeedsPerson, dead.Ended = boucle.OutcomeFailed, boucle.ReasonInterrupted, false, time.Now().UTC()
			dead.Detail = fmt.Sprintf("process %d was killed, or the machine went down, before the iteration had finished; "+
				"%d leftover processes were ended, and its work so far is kept", m.PID, leftovers)
			r.it.Logger.Warn("the last run was interrupted", "id", dead.ID, "leftover_processes", leftovers)
		}
		// One that died twice over is given up on, but not what it spent.
		if m.Dead != nil && m.Dead.ID != dead.ID {
			r.it.AddUsage(m.Dead.Usage)
		}
		r.dead = &dead
		if err := r.save(dead); err != nil {
			return err
		}
		r.it.Previous = r.dead
	}
	return r.checkpoint(boucle.Usage{})
}

// loadPast reads what earlier iterations left for this one.
func (r *run) loadPast(context.Context) error {
	if err := r.state.Load(pastKey, &r.past); err != nil {
		r.problem("state", err) // it is only history, and is written anew
	}
	r.it.Previous = r.past.Last
	return nil
}

// salvage commits a dead run's work, now that the guards have seen it, and
// gives that run its done hooks.
func (r *run) salvage(ctx context.Context) error {
	if r.dead == nil {
		return nil
	}
	var errs error
	for _, wt := range r.it.WorkTrees {
		t, err := r.openTree(ctx, wt)
		if err == nil && t != nil {
			_, err = r.commit(ctx, t, "Keep the work of an interrupted iteration", *r.dead, nil)
		}
		if wt.Name == boucle.AgentTree { // trouble in the others is reported later
			errs = errors.Join(errs, err)
		}
	}
	r.settleDead(ctx)
	return because(boucle.ReasonCommit, errs)
}

func (r *run) settleDead(ctx context.Context) {
	if r.dead == nil {
		return
	}
	it := r.iteration(*r.dead)
	it.Problems = slices.Clone(it.Problems)
	for _, s := range r.it.Secrets() {
		it.AddSecret(s)
	}
	r.done(boucle.NewContext(ctx, it), it)
	r.dead = nil
	if err := r.checkpoint(boucle.Usage{}); err != nil {
		r.problem("state", err)
	}
}
