package statedir

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// An owner is the agent folder that a state folder belongs to. [Claim] writes it,
// atomically. After a crash it is the earlier owner, and [Find] comes to the same
// answer again. The first release wrote none.
type owner struct {
	// Dir is where the folder was last seen. It is "" if there is no owner.
	Dir      string   `json:"dir"`
	Identity identity `json:"identity"`
	// Since is when the folder came to Dir.
	Since time.Time `json:"since"`
	// Former lists folders that owned the state until a copy took their place.
	Former []identity `json:"former,omitempty"`
}

// A state is a state folder, which need not exist.
type state struct {
	dir   string
	owner owner
}

// readState takes an owner that cannot be read for none. The next claim replaces it.
func readState(dir string) *state {
	s := &state{dir: dir}
	if err := s.local().Load(layout.OwnerKey, &s.owner); err != nil {
		s.owner = owner{}
	}
	return s
}

// readStates returns the user's states, those with the latest owners first.
func readStates() []*state {
	var states []*state
	for _, dir := range All() {
		states = append(states, readState(dir))
	}
	slices.SortStableFunc(states, func(a, b *state) int { return b.owner.Since.Compare(a.owner.Since) })
	return states
}

func (s *state) local() *boucle.State { return boucle.NewState(filepath.Join(s.dir, layout.LocalDir)) }

func (s *state) owned() bool { return s.owner.Dir != "" }

// last returns the last recorded iteration. Its ID is "" if none can be read.
func (s *state) last() boucle.Record {
	var past struct {
		Last boucle.Record `json:"last"`
	}
	if err := boucle.NewState(s.dir).Load(layout.PastKey, &past); err != nil {
		return boucle.Record{}
	}
	return past.Last
}

// ranAfterBirth reports whether the folder with that identity existed when the last
// iteration was recorded. A copy that holds that iteration's record did not.
func (s *state) ranAfterBirth(id identity) bool {
	info, err := os.Stat(filepath.Join(s.dir, layout.PastKey+".json"))
	return err == nil && id.Born != 0 && id.Born < info.ModTime().UnixNano()
}

// livesAt reports whether the folder at path, where the agent of s was last seen,
// is still that agent and not a new one. A folder that cannot be examined is.
func (s *state) livesAt(path string) bool {
	id, err := identify(path)
	if err != nil || id == s.owner.Identity {
		return true
	}
	if !s.owned() && s.ranAfterBirth(id) {
		return true
	}
	return readMark(path) == filepath.Base(s.dir) || holdsRecord(logDirs(path), s.last())
}

// Owner returns the path at which the agent of stateDir was last seen, or "".
func Owner(stateDir string) string { return readState(stateDir).owner.Dir }
