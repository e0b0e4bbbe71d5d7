package loop

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/statedir"
)

// DefaultStateDir returns the state folder of the agent in dir, which is in
// $XDG_STATE_HOME/boucle or else ~/.local/state/boucle. It writes nothing.
//
// An agent that has run or been paused keeps its state folder when dir is
// renamed, or is copied elsewhere and then deleted. A copy or a clone of a
// folder that still exists is a new agent, and gets a state folder of its own.
func DefaultStateDir(dir string) (string, error) {
	dir, err := realPath(dir)
	if err != nil {
		return "", err
	}
	location, err := statedir.Find(dir)
	return location.Dir, err
}

// claimState ties the state to the agent folder, and says so if a folder that a
// person may take for an earlier agent is a new one. The state can be used even
// if the claim fails.
func (r *run) claimState(context.Context) error {
	location, err := statedir.Claim(r.cfg.Dir, r.cfg.StateDir)
	if err != nil {
		r.tellOperator("state", err)
	}
	if location.Displaced {
		text := location.Note + ". To let it run, use " + r.cfg.Wording.Command("resume", "loop.Loop.Resume")
		r.it.AddProblem(boucle.Problem{
			Source:      "state",
			Key:         "displaced",
			NeedsPerson: true,
			ForOperator: true,
			Text:        text,
		})
	} else if location.Note != "" {
		r.it.AddProblem(boucle.Problem{Source: "state", Text: location.Note, ForOperator: true})
	}
	return nil
}
