package loop

import (
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A marker stands for a run that has started and has not had its done hooks. It
// holds what is to be recorded if that run dies. There is at most one, in the
// state that is local to this machine.
//
// Only the holder of the agent's lock changes it, and any process may read it.
// A run writes its marker at its first step, again whenever it learns what the
// model has used, and removes it at its last step. So a marker that a run finds
// on taking the lock stands for a run that was killed.
//
// Each write is atomic, and a killed run is recorded before its marker is
// replaced. After a crash at any instant, a run that had written its marker is
// therefore in the log or still in the marker.
type marker struct {
	// PID is the run's process. It is zero if there is no marker.
	PID int `json:"pid"`
	// Record is the run as of its last checkpoint. If its Ended is set, it is
	// the final record of a killed run: a later run has logged it, and was
	// cancelled before it could do the rest of the recovery.
	Record boucle.Record `json:"record"`
	// Recovering is a killed run that this one has found, and that has not had
	// its done hooks yet.
	Recovering *boucle.Record `json:"dead,omitempty"`
}

func (m marker) exists() bool { return m.PID != 0 }

// alreadyLogged reports whether a later run has logged the killed one, and then
// given the marker back because it was cancelled.
func (m marker) alreadyLogged() bool { return !m.Record.Ended.IsZero() }

// loadMarker returns the marker, and beside an error what could be read of it.
func loadMarker(local *boucle.State) (marker, error) {
	var m marker
	err := local.Load(layout.RunningKey, &m)
	return m, err
}

// Unfinished reports whether a run with this [Config.StateDir] has started
// and not ended: it is in progress, or it was killed.
func Unfinished(stateDir string) bool {
	m, err := loadMarker(localState(stateDir))
	if err != nil {
		return true // a marker that cannot be read is still a marker
	}
	return m.exists()
}

// saveMarker saves what is to be recorded if this process dies now. InFlight is
// the usage of a model call that has not returned, and so is not in the record.
func (r *run) saveMarker(inFlight boucle.Usage) error {
	rec := r.recordForLog()
	rec.Usage = rec.Plus(inFlight)
	m := marker{PID: os.Getpid(), Record: rec}
	if r.killed != nil {
		m.Recovering = &r.killed.record
	}
	return r.local.Save(layout.RunningKey, m)
}

// checkpoint is saveMarker for a run that goes on even if that fails.
func (r *run) checkpoint(inFlight boucle.Usage) {
	if err := r.saveMarker(inFlight); err != nil {
		r.tellOperator("state", err)
	}
}

// releaseMarker marks this run as finished. If it leaves a killed run
// unrecovered, it gives the marker back to that one.
func (r *run) releaseMarker() error {
	if m, err := loadMarker(r.local); err == nil && m.Record.ID != r.it.ID {
		return nil // another run's marker still stands for a run that has to be recovered
	}
	if r.killed != nil {
		return r.local.Save(layout.RunningKey, marker{PID: r.killed.pid, Record: r.killed.record})
	}
	return r.local.Delete(layout.RunningKey)
}
