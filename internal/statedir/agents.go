package statedir

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
)

// An Agent is what a state folder says of its agent.
type Agent struct {
	// Name is the one that its last iteration had, or else its folder's.
	Name     string
	StateDir string
	// Dir is where it was last seen, or "" if that is not known. IsThere says that it still is.
	Dir     string
	IsThere bool
}

// Agents returns the agent of each of the user's state folders.
func Agents() []Agent {
	places := sync.OnceValue(likelyPlaces)
	var agents []Agent
	for _, stateDir := range All() {
		st := readState(stateDir)
		folder, _, _ := SplitName(stateDir)
		dir := st.owner.Dir
		if dir == "" {
			dir = st.guessOrigin(places()...)
		}
		agents = append(agents, Agent{
			Name:     cmp.Or(st.last().Agent, folder),
			StateDir: stateDir,
			Dir:      dir,
			IsThere:  IsAt(stateDir, dir),
		})
	}
	return agents
}

// likelyPlaces returns folders that an agent which only the first release has run may be, or be in or beside.
func likelyPlaces() []string {
	here, _ := os.Getwd()       // each is only a guess
	home, _ := os.UserHomeDir() // likewise
	places := []string{here, home}
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		places = append(places, filepath.Join(home, entry.Name()))
	}
	return places
}

// IsAt reports whether dir is the folder of the agent that has stateDir.
func IsAt(stateDir, dir string) bool {
	if dir == "" {
		return false
	}
	location, err := Find(dir)
	return err == nil && location.Dir == stateDir
}
