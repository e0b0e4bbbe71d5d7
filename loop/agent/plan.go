package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A Plan is how this machine means to run the agent. [Agent.Status] and
// [Agent.CheckHealth] judge by it whether a run is overdue.
type Plan struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Method names the scheduler that starts the agent, if one does.
	Method string `json:"method,omitempty"`
	// Dir is the path at which the scheduler looks for the agent. [Agent.SetPlan]
	// fills it in.
	Dir string `json:"dir,omitempty"`
	// Binary is the program that the scheduler starts.
	Binary string `json:"binary,omitempty"`
	// Program is that program's name for itself: see [Options.Program].
	Program string `json:"program,omitempty"`
	// Interval, if set, overrides [Agent.Interval]. Without a Method, it is that
	// of a process which repeats with [Run].
	Interval time.Duration `json:"interval,omitempty"`
	// Minute is the first minute of each hour at which the scheduler starts the agent.
	// Agents on one machine get different ones.
	Minute int `json:"minute,omitempty"`
	// Configured is what Agent.Interval was when the schedule was installed.
	Configured time.Duration `json:"configured,omitempty"`
	// Since is the earliest time from which runs can be missed.
	Since time.Time `json:"since,omitzero"`
	// Watched is when [Agent.Watchdog] last ran.
	Watched time.Time `json:"watched,omitzero"`
}

// operatorState returns the State that holds what a person's commands leave for later ones.
func (a *Agent) operatorState() *boucle.State {
	return boucle.NewState(filepath.Join(a.Config.StateDir, layout.OperatorDir))
}

// Plan returns the agent's plan. One that cannot be read is logged, and counts as none.
func (a *Agent) Plan() Plan {
	var plan Plan
	if err := a.operatorState().Load(layout.PlanKey, &plan); err != nil {
		a.logger().Warn(err.Error())
	}
	return plan
}

// SetPlan records that a scheduler now runs the agent. It is a person's decision.
func (a *Agent) SetPlan(ctx context.Context, plan Plan) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	a.claimState()
	plan.Dir = cmp.Or(plan.Dir, a.Config.Dir)
	// With the last good copy, the watchdog can report a folder that goes before its first run.
	if folder := readSource(a.Config.Dir); folder.fileErr == nil && !a.runUnfinished() {
		if err := a.keepAsLastGood(folder); err != nil {
			return err
		}
	}
	return a.operatorState().Save(layout.PlanKey, plan)
}

// ClearPlan records that nothing runs the agent any more. It is a person's decision.
func (a *Agent) ClearPlan(ctx context.Context) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	return a.operatorState().Delete(layout.PlanKey)
}

func (a *Agent) updatePlan(change func(*Plan)) error {
	var plan Plan
	return a.operatorState().Update(layout.PlanKey, &plan, func() error {
		change(&plan)
		return nil
	})
}

// noteInterval lets a repeating process be judged by its own interval. Zero
// ends that. An installed schedule's interval stays as it is.
func (a *Agent) noteInterval(interval time.Duration) {
	if plan := a.Plan(); plan.Method != "" || plan.Interval == interval {
		return
	}
	if err := a.updatePlan(func(p *Plan) { p.Interval = interval }); err != nil {
		a.logger().Warn(err.Error())
	}
}
