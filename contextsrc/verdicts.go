package contextsrc

import (
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// maxVerdicts is the count at which the older verdicts are forgotten.
const maxVerdicts = 2000

// A verdict is what the screening model or a person said of one text.
//
// The State holds the verdicts of every Screen in one map, by the text's id.
// Gather adds the model's and Allow and Dismiss add a person's, each in one atomic update.
// A crash loses at most the verdicts that were being asked for, and the next
// iteration asks for those again.
type verdict struct {
	Safe bool `json:"safe"`
	// ByPerson says that a person has allowed the text, whatever markers it holds.
	ByPerson bool `json:"person,omitempty"`
	// Dismissed says that a person has refused it.
	Dismissed bool `json:"dismissed,omitempty"`
	// Time is when the verdict was given.
	Time time.Time `json:"time"`
}

// exists tells a real verdict from the zero value.
func (v verdict) exists() bool { return !v.Time.IsZero() }

func loadVerdicts(state *boucle.State) (map[string]verdict, error) {
	verdicts := map[string]verdict{}
	err := state.Load(layout.VerdictsKey, &verdicts)
	return verdicts, err
}

func saveVerdict(state *boucle.State, id string, v verdict) error {
	verdicts := map[string]verdict{}
	return state.Update(layout.VerdictsKey, &verdicts, func() error {
		if len(verdicts) >= maxVerdicts {
			forgetOlderHalf(verdicts)
		}
		verdicts[id] = v
		return nil
	})
}

// forgetOlderHalf spares what a person said, since the model can be asked
// again and a person should not be.
func forgetOlderHalf(verdicts map[string]verdict) {
	oldestFirst := slices.SortedFunc(maps.Keys(verdicts), func(a, b string) int {
		return verdicts[a].Time.Compare(verdicts[b].Time)
	})
	for _, id := range oldestFirst[:len(oldestFirst)/2] {
		if !verdicts[id].ByPerson && !verdicts[id].Dismissed {
			delete(verdicts, id)
		}
	}
}
