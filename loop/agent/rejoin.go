package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// A rejoiner is a gitpush.Pusher, or a pusher that embeds one.
type rejoiner interface {
	Rejoin(ctx context.Context, it *boucle.Iteration) (gitpush.Rejoined, error)
}

// Rejoin lets the agent go on from remotes that were rewritten, rewound or deleted,
// as [gitpush.Pusher.Rejoin] describes. Given names, it calls only the pushers that
// have them. One that fails stops no other, so there may be results beside the error.
//
// It is a person's decision, and refuses inside an iteration and during a run.
func (a *Agent) Rejoin(ctx context.Context, names ...string) ([]gitpush.Rejoined, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	pushers, err := a.pushersNamed(names)
	if err != nil {
		return nil, err
	}
	var results []gitpush.Rejoined
	err = a.changeRepos(ctx, func(ctx context.Context, it *boucle.Iteration) error {
		rejoiners := keep[rejoiner](pushers)
		if len(rejoiners) == 0 {
			return errors.New("only a gitpush.Pusher can rejoin its remote, and this is another kind of pusher")
		}
		var errs []error
		for _, pusher := range rejoiners {
			hadConfig := a.hasConfigFile()
			result, err := pusher.Rejoin(ctx, it)
			if err != nil {
				errs = append(errs, secret.RedactError(err, it.Secrets()))
				continue
			}
			results = append(results, result)
			if hadConfig && !a.hasConfigFile() {
				errs = append(errs, a.lostConfigError(result.Kept))
			}
		}
		return errors.Join(errs...)
	})
	return results, err
}

func (a *Agent) hasConfigFile() bool {
	_, err := os.Stat(filepath.Join(a.Config.Dir, config.FileName))
	return err == nil
}

// lostConfigError is for a remote that went back to before the agent was set up.
func (a *Agent) lostConfigError(kept string) error {
	return fmt.Errorf("what the remote has now holds no %s, so this folder is no longer an agent. "+
		"To bring it back, run `git -C %s checkout %s -- %[1]s`, and do the same for the agent's other files",
		config.FileName, text.ShellWord(a.Config.Dir), kept)
}
