package loop

import (
	"errors"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// Status is what an agent is doing, as any process can see it.
type Status struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Running is the iteration in progress, or nil.
	Running *boucle.Record `json:"running"`
	// PID is the process of Running.
	PID int `json:"pid,omitempty"`
	// Step is what Running is doing, such as "calling the model", and StepSince is since when.
	Step      string    `json:"step,omitempty"`
	StepSince time.Time `json:"step_since,omitzero"`
	// Killed is an iteration that died and that no run has recovered yet, or nil.
	Killed *boucle.Record `json:"killed,omitempty"`
	// Last is the last recorded iteration, or nil.
	Last *boucle.Record `json:"last"`
	// Wait is why the next run will not call the model, or nil.
	Wait *Wait `json:"wait"`
	// Hold is what a person has to look at before the agent goes on, or nil.
	Hold *Hold `json:"hold,omitempty"`
	// Triggers counts the sections of [Loop.Trigger] that wait for the model.
	Triggers int `json:"triggers,omitempty"`
}

// Status reports on the agent without waiting for its lock. Beside an error it
// returns what it could find out.
func (l *Loop) Status() (Status, error) {
	// The marker is read on both sides of the probe. If it has changed, a run has
	// just started, and the probe may have come too early to see it.
	before, beforeErr := loadMarker(l.local)
	running := l.isRunning()
	wait, waitErr := l.currentWait()
	current, currentErr := loadMarker(l.local)
	justStarted := current.Record.ID != before.Record.ID

	var history past
	pastErr := l.state.Load(layout.PastKey, &history)

	var waiting triggers
	_ = l.local.Load(layout.TriggersKey, &waiting) // the next run reports damage

	status := Status{Last: history.Last, Wait: wait, Hold: l.Hold(), Triggers: len(waiting.Sections)}
	if current.exists() {
		if running || justStarted {
			status.Running = &current.Record
			status.PID = current.PID
			status.Step, status.StepSince = l.stepOf(current.Record)
		} else {
			status.Killed = &current.Record
		}
	}
	// One damaged file must not hide what the others say.
	return status, errors.Join(beforeErr, waitErr, currentErr, pastErr)
}
