package statedir

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// maxFormer is how many earlier owners a state remembers.
const maxFormer = 10

// Claim makes dir the owner of stateDir, so that the state follows it from now on,
// and returns the location as [Find] gave it. It does nothing if Find gives another
// state folder, as it does when a program has chosen its own.
func Claim(dir, stateDir string) (Location, error) {
	if home, err := homeDir(); err != nil || filepath.Dir(stateDir) != home {
		return Location{Dir: stateDir}, nil
	}
	s, err := newSearch(dir)
	if err != nil {
		return Location{Dir: stateDir}, err
	}
	location := s.find()
	if location.Dir != stateDir {
		return Location{Dir: stateDir}, nil
	}
	return location, s.claim(location)
}

// StartAnew keeps a newly made agent in dir from the state of an earlier one at
// that path, which may only have been moved.
func StartAnew(dir string) error {
	s, err := newSearch(dir)
	if err != nil {
		return err
	}
	st := readState(s.find().Dir)
	if st.owner.Dir != dir || s.owns(st) || s.isMarked(st) {
		return nil
	}
	return s.claim(Location{Dir: s.laterDir()})
}

// claim saves the owner after all that depends on the old one, so that a claim
// which is killed is made again in full.
func (s *search) claim(location Location) error {
	st := readState(location.Dir)
	if location.Displaced {
		if err := st.pause(location.Note); err != nil {
			return err
		}
	}
	if err := st.relocate(location.MovedFrom, s.dir); err != nil {
		return err
	}
	if err := s.saveOwner(st); err != nil {
		return err
	}
	if s.isMarked(st) {
		return nil
	}
	if err := st.mark(s.dir); err != nil {
		return fmt.Errorf("the agent's state may not follow it to another disk: %w", err)
	}
	return nil
}

// pause stores a pause as the loop does, since the folder may have had one.
func (s *state) pause(detail string) error {
	wait := struct {
		Reason boucle.Reason `json:"reason"`
		Detail string        `json:"detail"`
	}{Reason: boucle.ReasonPaused, Detail: "paused until resumed: " + detail}
	return boucle.NewState(s.dir).Save(layout.PauseKey, wait)
}

func (s *search) saveOwner(st *state) error {
	old := st.owner
	if old.Dir == s.dir && old.Identity == s.id {
		return nil
	}
	next := owner{Dir: s.dir, Identity: s.id, Since: time.Now().UTC(), Former: old.Former}
	if st.owned() && old.Identity != s.id {
		oldest := max(0, len(old.Former)+1-maxFormer)
		next.Former = append(next.Former[oldest:], old.Identity)
	}
	return st.local().Save(layout.OwnerKey, next)
}

// mark marks dir as the owner of s. Processes that claim it at once take turns, so that none removes another's mark.
func (s *state) mark(dir string) error {
	name := filepath.Base(s.dir)
	// The owner stays as it is. Its update only holds the state's lock.
	return s.local().Update(layout.OwnerKey, &owner{}, func() error {
		if readMark(dir) == name {
			return nil
		}
		return writeMark(dir, name)
	})
}

// writeMark marks dir with the name of its state folder. The mark's folder tells
// git to ignore it, which holds in any repository that the agent is moved into.
// A mark that a crash cuts short is written again by the next claim.
func writeMark(dir, name string) error {
	folder := filepath.Join(dir, layout.MarkDir)
	if err := os.RemoveAll(folder); err != nil { // it might be a link to somewhere else
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	return os.WriteFile(markFile(dir), []byte(name+"\n"), 0o644)
}
