package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/proc"
)

// A killedRun is a run that died before it had finished.
//
// Its recovery has two halves. Before any hook is called, its processes are
// ended and it is recorded. After the start hooks, when the guards have seen
// its work, that is committed and it gets its done hooks.
type killedRun struct {
	pid    int
	record boucle.Record
}

// takeOverMarker writes this run's marker. If it finds that of a killed run, it
// does the first half of the recovery before that.
func (r *run) takeOverMarker(context.Context) error {
	m, err := loadMarker(r.local)
	if err != nil {
		r.tellOperator("state", err) // a damaged marker must not stop every later run
	}
	if m.exists() {
		if err := r.recordKilledRun(m); err != nil {
			return err
		}
	}
	return r.saveMarker(boucle.Usage{})
}

// recordKilledRun ends what the run of m left running, and records that run.
func (r *run) recordKilledRun(m marker) error {
	endedProcesses := proc.SweepKilled(r.cfg.StateDir, m.Record.ID)
	r.killed = &killedRun{pid: m.PID, record: m.Record}

	// The killed run was itself recovering an earlier one. That earlier run gets
	// no done hooks, but its cost still counts toward the budget.
	if m.Recovering != nil && m.Recovering.ID != m.Record.ID {
		r.it.AddUsage(m.Recovering.Usage)
	}

	last := r.past.Last
	switch {
	case m.alreadyLogged():
		return nil
	case last != nil && last.ID == m.Record.ID:
		r.killed.record = *last // it got as far as its done hooks, so its outcome stands
	default:
		r.killed.record = interruptedRecord(m, endedProcesses)
		r.it.Logger.Warn("the last run was interrupted", "id", m.Record.ID, "leftover_processes", endedProcesses)
	}
	if err := r.saveRecord(r.killed.record); err != nil {
		return err
	}
	r.it.Previous = r.past.Last
	return nil
}

// interruptedRecord returns the final record of the killed run that m stands for.
func interruptedRecord(m marker, endedProcesses int) boucle.Record {
	rec := m.Record
	rec.Ended = time.Now().UTC()
	rec.Outcome = boucle.OutcomeFailed
	rec.Reason = boucle.ReasonInterrupted
	rec.NeedsPerson = false
	rec.Detail = fmt.Sprintf("process %d was killed, or the machine went down, before the iteration had finished; "+
		"%d leftover processes were ended, and its work so far is kept", m.PID, endedProcesses)
	return rec
}

// recoverKilledRun does the second half of the recovery, if there is a killed
// run. If it stops early, [run.finish] sees to the done hooks.
func (r *run) recoverKilledRun(ctx context.Context) (err error) {
	if r.killed != nil {
		var endSpan func(error)
		ctx, endSpan = r.startSpan(ctx, SpanRecover, "")
		defer func() { endSpan(err) }()
	}
	if err := r.commitKilledWork(context.WithoutCancel(ctx)); err != nil {
		return withReason(boucle.ReasonCommit, err)
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if r.killed != nil {
		r.finishKilledRun(ctx)
	}
	if r.err != nil {
		return errFailedAlready
	}
	return nil
}

// commitKilledWork deals with the work of a call whose run did not live to do so.
// It returns only the agent folder's error: trouble elsewhere is reported when
// this iteration comes to need that tree.
func (r *run) commitKilledWork(ctx context.Context) error {
	r.call = r.unsettledCall(ctx)
	if r.call == nil {
		return nil
	}
	// A hook may give this run another folder under the same name.
	own := len(r.trees)
	defer func() { r.trees = r.trees[:own] }()
	if err := r.openTreesOfCall(ctx); err != nil {
		return err
	}
	plan := commitPlan{
		subject: "Keep the work of an interrupted iteration",
		record:  boucle.Record{ID: r.call.Iteration, Outcome: boucle.OutcomeFailed, Reason: boucle.ReasonInterrupted},
	}
	if r.killed != nil {
		r.killed.record.Task = cmp.Or(r.killed.record.Task, r.call.Task)
		plan.record = r.killed.record
	}
	wasInCall := !r.call.Started.IsZero()
	var changes []boucle.Change
	var agentTreeErr error
	for _, result := range r.settleCall(ctx, plan) {
		if result.change != nil {
			changes = append(changes, *result.change)
		}
		if result.err != nil && result.tree.isAgentFolder() && !r.held {
			agentTreeErr = result.err
		}
	}
	if r.killed != nil && len(changes) > 0 {
		r.killed.record.Changes = slices.Concat(r.killed.record.Changes, changes)
		if wasInCall { // any other commit holds only receipts and a person's edits
			r.logKilledWork()
		}
	}
	return agentTreeErr
}

// logKilledWork logs the killed run again with what has been committed for it, so that
// a person can see that work, and undo it.
func (r *run) logKilledWork() {
	rec := r.killed.record
	rec.Commit = cmp.Or(rec.Commit, rec.Changes[0].Commit)
	rec.Changes = changesForLog(rec.Changes)
	if err := r.appendRecord(rec); err != nil {
		r.tellOperator("log", err)
	}
}

// openTreesOfCall opens the work trees of r.call that this run does not have, and
// tells a person of any that cannot be opened.
func (r *run) openTreesOfCall(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(r.call.Trees)) {
		t := r.treeNamed(name)
		if t == nil {
			note := r.call.Trees[name]
			_ = r.repairCheckout(ctx, note.Dir) // the tree gets the error
			t = r.openTree(ctx, boucle.WorkTree{Name: name, Dir: note.Dir, Own: note.Own})
			r.trees = append(r.trees, t)
		}
		if t.openErr != nil {
			r.it.AddProblem(boucle.Problem{
				Source:      "git",
				Key:         name + " unchecked",
				NeedsPerson: true,
				Text: fmt.Sprintf("what the model did in %s before its run was killed cannot be checked (%v). "+
					"Look at the unpushed commits there before the agent goes on", t.Dir, t.openErr),
			})
		}
	}
	return r.lockCheckouts(ctx)
}

// unsettledCall returns the note of a call whose work has not been dealt with, or
// nil. A run that was killed outside its call may have left receipts in the agent
// folder, so it gets a note for that folder alone.
func (r *run) unsettledCall(ctx context.Context) *callNote {
	var call *callNote
	if err := r.local.Load(layout.CallKey, &call); err != nil {
		r.tellOperator("state", err) // the files in shared trees then count as a person's
		call = nil
	}
	if call != nil {
		call.lastAlive = call.Started
		if alive, err := os.Stat(r.aliveFile()); err == nil {
			call.lastAlive = alive.ModTime()
		}
		return call
	}

	t := r.agentTree()
	if r.killed == nil || t.repo == nil || t.usable() != nil {
		return nil
	}
	refs, err := checkout.ReadRefs(ctx, t.repo)
	if err != nil {
		r.addProblem("git", err)
		return nil
	}
	mixed := r.mixedLeftovers(t, slices.Collect(maps.Keys(r.leftovers.Files[t.Name])))
	note := &treeNote{Refs: refs, NotAgents: mixed}
	return &callNote{Iteration: r.killed.record.ID, Trees: map[string]*treeNote{t.Name: note}}
}

// finishKilledRun gives the killed run its done hooks, and drops it from the marker.
func (r *run) finishKilledRun(ctx context.Context) {
	rec := r.killed.record
	rec.Problems = slices.Clone(rec.Problems) // the past holds the same slice, and hooks may change it
	it := r.newIteration(rec)
	for _, value := range r.it.Secrets() {
		it.AddSecret(value)
	}
	r.callDoneHooks(boucle.NewContext(ctx, it), it)

	r.killed = nil
	r.checkpoint(boucle.Usage{})
}
