package schedule

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/loop/agent"
)

const minutesInHour = 60

// chooseMinute returns the first minute of each hour at which a job with that tick is
// to start. Agents that start together compete for the machine and for a provider's
// rate limit, so it takes a minute that the fewest of this user's other agents have.
//
// Among equals, a scheduled agent keeps its own. For a new one the search begins at a
// minute that follows from its name, so that those of other users differ too.
func chooseMinute(a *agent.Agent, tick int) int {
	name, _ := jobNames(a.Config.StateDir)
	sum := sha256.Sum256([]byte(name))
	first := int(binary.BigEndian.Uint16(sum[:]))
	if installed := a.Plan(); installed.Method != "" {
		first = max(0, installed.Minute)
	}

	starts := startsOfOthers(a)
	best, fewest := 0, -1
	for i := range tick {
		offset := (first + i) % tick
		shared := 0
		for minute := offset; minute < minutesInHour; minute += tick {
			shared += starts[minute]
		}
		if fewest < 0 || shared < fewest {
			best, fewest = offset, shared
		}
	}
	return best
}

// startsOfOthers counts for each minute of the hour the other agents that may start then.
func startsOfOthers(a *agent.Agent) [minutesInHour]int {
	var starts [minutesInHour]int
	for _, stateDir := range statedir.All() {
		plan, scheduled := planIn(stateDir)
		tick, err := Tick(plan.Interval)
		if !scheduled || err != nil || stateDir == a.Config.StateDir {
			continue
		}
		for minute := max(0, plan.Minute); minute < minutesInHour; minute += tick {
			starts[minute]++
		}
	}
	return starts
}
