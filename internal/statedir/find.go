package statedir

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle/internal/paths"
)

// A Location is where an agent's state is.
type Location struct {
	// Dir is the state folder, which need not exist yet.
	Dir string
	// MovedFrom is where the agent was before a move that has not been claimed.
	// It is "" if there was none, or if that path is not known.
	MovedFrom string
	// Note says why an agent that has not been claimed starts with no state,
	// where a person might expect it to have some.
	Note string
	// Displaced says that the folder has had a state, which another has taken over.
	Displaced bool
}

// Find returns the location of the state of the agent in dir, which is an
// absolute path that is free of links. It writes nothing.
func Find(dir string) (Location, error) {
	s, err := newSearch(dir)
	if err != nil {
		return Location{}, err
	}
	return s.find(), nil
}

// A search looks for the state of one agent folder.
type search struct {
	home string
	dir  string
	id   identity
	// mark is the name of the state folder that dir is marked with, or "".
	mark string
	// states is read only if the folder is not where it was last claimed.
	states []*state
}

func newSearch(dir string) (*search, error) {
	home, err := homeDir()
	if err != nil {
		return nil, err
	}
	id, err := identify(dir)
	if err != nil {
		return nil, err
	}
	return &search{home: home, dir: dir, id: id, mark: readMark(dir)}, nil
}

// find weighs the evidence, from the strongest to the weakest: the folder's
// identity, what it holds, and its path.
func (s *search) find() Location {
	// The usual case reads no other agent's files.
	if s.mark != "" {
		st := readState(filepath.Join(s.home, s.mark))
		if st.owner.Dir == s.dir && st.owner.Identity == s.id {
			return Location{Dir: st.dir}
		}
	}
	s.states = readStates()
	if st := s.first(s.owns); st != nil {
		return s.at(st)
	}
	carried := s.carried()
	// The folder may have been given a state, with a pause perhaps, that no run has used yet.
	begun := s.first(func(st *state) bool { return !st.owned() && s.wasHere(st) && st.last().ID == "" })
	if carried != nil && (begun == nil || s.isMarked(carried)) && s.hasMovedHere(carried) {
		return s.at(carried)
	}
	previous := s.first(func(st *state) bool { return st != begun && s.wasHere(st) })
	if begun == nil && previous != nil && s.original(previous) == "" {
		return s.at(previous)
	}
	location := s.asNewAgent(carried, previous)
	if begun != nil {
		location.Dir = begun.dir
	}
	return location
}

func (s *search) first(matches func(*state) bool) *state {
	if i := slices.IndexFunc(s.states, matches); i >= 0 {
		return s.states[i]
	}
	return nil
}

// owns reports whether this very folder is the owner of st, under whatever name.
func (s *search) owns(st *state) bool {
	if st.owner.Identity != s.id {
		return false
	}
	if st.owner.Dir == s.dir {
		return true
	}
	// A snapshot of a file system has the identities of the folders that it was made from.
	isSnapshot := s.id.isAt(st.owner.Dir) && !paths.Same(st.owner.Dir, s.dir)
	return s.id.Born != 0 && !isSnapshot
}

func (s *search) isMarked(st *state) bool { return s.mark == filepath.Base(st.dir) }

// carried returns the state that the folder's own files point to, or nil.
func (s *search) carried() *state {
	if st := s.first(s.isMarked); st != nil {
		return st
	}
	// The first release left no mark, but the folder's log has the state's last iteration.
	logs := logDirs(s.dir)
	var latest *state
	for _, st := range s.states {
		last := st.last()
		inLog := holdsRecord(logs, last)
		if inLog && !st.owned() && s.wasHere(st) {
			return st // a copy that has a state of its own keeps to that
		}
		if inLog && (latest == nil || last.Started.After(latest.last().Started)) {
			latest = st
		}
	}
	return latest
}

// hasMovedHere reports whether the folder, which carries the traces of st, is all
// that is left of that agent.
func (s *search) hasMovedHere(st *state) bool {
	if s.lastPath(st) == "" {
		return s.isMarked(st) || st.ranAfterBirth(s.id)
	}
	return s.original(st) == ""
}

// wasHere reports whether the agent of st was last seen at this folder's path.
func (s *search) wasHere(st *state) bool {
	if st.owned() {
		return st.owner.Dir == s.dir
	}
	return IsNamedAfter(st.dir, s.dir) || st.dir == s.laterDir()
}

// lastPath returns where the agent of st was last seen, or "".
func (s *search) lastPath(st *state) string {
	if st.owned() {
		return st.owner.Dir
	}
	return st.origin(s.dir)
}

// original returns the path of another folder that is still the agent of st, or "".
func (s *search) original(st *state) string {
	path := s.lastPath(st)
	if path == "" {
		return ""
	}
	if !paths.Same(path, s.dir) && !isGone(path) && st.livesAt(path) {
		return path
	}
	for _, near := range []string{path, s.dir} {
		if found := st.owner.Identity.findNear(near); found != "" && found != s.dir {
			return found
		}
	}
	return ""
}

// at returns the location of a state that is the folder's.
func (s *search) at(st *state) Location {
	location := Location{Dir: st.dir}
	if from := s.lastPath(st); from != s.dir {
		location.MovedFrom = from
	}
	return location
}

// asNewAgent returns the location for a folder that has no state. It may carry
// the traces of one, or stand where the agent of one was.
func (s *search) asNewAgent(carried, previous *state) Location {
	const isNew = "so it is a new agent, with no pause, spend or logins"
	location := Location{Dir: s.freshDir()}
	switch {
	case carried != nil && slices.Contains(carried.owner.Former, s.id):
		location.Displaced = true
		location.Note = fmt.Sprintf("the folder %s has taken over this one's state in %s, "+
			"so this one is a new agent, with no spend or logins, and starts paused", s.original(carried), carried.dir)
	case carried != nil:
		original := cmp.Or(s.original(carried), "the agent whose state is in "+carried.dir)
		location.Note = "this folder is a copy of " + original + ", " + isNew
	case previous != nil:
		location.Note = "this is not the folder that had the state in " + previous.dir + ", " + isNew
	}
	return location
}

// freshDir returns the state folder for a new agent. It goes by the states that the search has
// weighed, since one that has appeared after those were read may be this very agent's.
func (s *search) freshDir() string {
	named := filepath.Join(s.home, nameFor(s.dir, ""))
	if s.first(func(st *state) bool { return st.dir == named }) == nil {
		return named
	}
	return s.laterDir()
}

// laterDir returns the state folder for a new agent at a path that had another.
func (s *search) laterDir() string {
	return filepath.Join(s.home, nameFor(s.dir, fmt.Sprintf("\x00%d %d", s.id.Inode, s.id.Born)))
}
