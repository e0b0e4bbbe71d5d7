package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/statedir"
)

// location says how the agent came by its state folder. It is zero if the
// program chose that folder itself.
func (a *Agent) location() statedir.Location {
	location, err := statedir.Find(a.Config.Dir)
	if err != nil || location.Dir != a.Config.StateDir {
		return statedir.Location{}
	}
	return location
}

// claimState ties the state to the folder, before a command stores something
// there that must survive a move. A run does the same.
func (a *Agent) claimState() {
	if _, err := statedir.Claim(a.Config.Dir, a.Config.StateDir); err != nil {
		a.logger().Warn(err.Error()) // the state can still be used where it is
	}
}

// ScheduledElsewhere returns an error if the agent's jobs were installed before
// its folder was moved, and so do not run it.
func (a *Agent) ScheduledElsewhere() error {
	plan := a.Plan()
	if plan.Method == "" {
		return nil
	}
	dir := plan.Dir
	if dir == "" { // the first release scheduled the path that the state folder is named after
		if _, _, named := statedir.SplitName(a.Config.StateDir); !named {
			return nil
		}
		dir = cmp.Or(statedir.Origin(a.Config.StateDir, a.Config.Dir), "which is not known")
	}
	if paths.Same(dir, a.Config.Dir) {
		return nil
	}
	return fmt.Errorf("the schedule points at the agent's old path, %s, so it does not run: "+
		"run %s to replace the jobs, or %s", dir, a.command("schedule"), a.command("schedule --remove"))
}

// moveCheck is a hook only so that the agent's checks include it.
type moveCheck struct{ agent *Agent }

// Handle implements [boucle.Hook].
func (moveCheck) Handle(context.Context, boucle.Stage, *boucle.Iteration) error { return nil }

// SelfCheck implements [boucle.Checker]. It says what a move or a copy has left
// for a person to know or do.
func (m moveCheck) SelfCheck(_ context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeStatus && scope != boucle.ScopeFiles {
		return nil
	}
	var findings []boucle.Finding
	if note := m.agent.location().Note; note != "" {
		findings = append(findings, boucle.Warning("state", note))
	}
	if scope == boucle.ScopeStatus { // for "doctor", the check of the jobs says it
		if err := m.agent.ScheduledElsewhere(); err != nil {
			findings = append(findings, boucle.Warning("schedule", err.Error()))
		}
	}
	return findings
}
