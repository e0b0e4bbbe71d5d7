package loop

import (
	"errors"

	"github.com/boucle-go/boucle"
)

// Status is what an agent is doing, as any process can see it.
type Status struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Running is the iteration in progress, or nil.
	Running *boucle.Record `json:"running"`
	// PID is the process of Running.
	PID int `json:"pid,omitempty"`
	// Killed is an iteration that died and that no run has recovered yet, or nil.
	Killed *boucle.Record `json:"killed,omitempty"`
	// Last is the last recorded iteration, or nil.
	Last *boucle.Record `json:"last"`
	// Wait is why the next run will not call the model, or nil.
	Wait *Wait `json:"wait"`
}

// Status reports on the agent without waiting for its lock.
func (l *Loop) Status() (Status, error) {
	var before, m marker
	var p past
	err := l.local.Load(markerKey, &before)
	running := l.running()
	wait, waitErr := l.wait()
	err = errors.Join(err, waitErr, l.local.Load(markerKey, &m), l.state.Load(pastKey, &p))
	s := Status{Last: p.Last, Wait: wait}
	if m.PID != 0 && (running || before.Record.ID != m.Record.ID) { // it may have started just now
		s.Running, s.PID = &m.Record, m.PID
	} else if m.PID != 0 {
		s.Killed = &m.Record
	}
	return s, err
}
