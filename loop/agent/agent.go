// Package agent turns an agent folder and its boucle.toml into a [loop.Config].
//
//	cfg, err := agent.Load("my-agent")
//	cfg.Runner = myRunner // swap any part
//	l, err := loop.New(cfg)
//	it, err := l.RunOnce(ctx)
//
// Each run keeps a copy of the configuration outside the folder. That last good
// copy is used after a run that was killed, since the model may have changed the
// file, and to record and report a boucle.toml that no longer parses.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/llm"
)

// An Agent is a [loop.Config] and the parts that it was made of. Config holds
// the same pointers, so a change through one of them takes effect.
type Agent struct {
	// Config is ready for [loop.New].
	Config loop.Config
	// Interval is how often the agent is meant to run.
	Interval time.Duration
	// Warnings are about the configuration. Each run logs them.
	Warnings []string
	// Err says why the configuration cannot be used. Every iteration then
	// fails with it, before the model is called.
	Err error
	// LastGood says that the parts come from the last good copy.
	LastGood bool

	Memory    *broca.Store
	StateFile *contextsrc.Memory
	Scripts   *contextsrc.Scripts
	// Linear and Late are nil unless they are configured.
	Linear *linear.Source
	Late   *outbox.Late
	// Models holds the agent's own, and then its fallbacks.
	Models  []*llm.CLI
	Panel   *llm.Panel
	Guard   *hooks.Guard
	Hooks   *hooks.Scripts
	Plugins *hooks.Plugins
	Budget  *hooks.Budget
	Outbox  *outbox.Outbox
	Alerts  *alert.Alerter
	Pushers []*gitpush.Pusher
	// Credentials holds each [credentials.NAME]. A GitHub App's is for the first
	// repository that names it.
	Credentials map[string]boucle.CredentialProvider
	// WithheldDir is where screening keeps what it withholds.
	WithheldDir string
	// Variables names those in the environment that the configuration relies on.
	Variables []string
}

// Load returns the configuration of the agent in dir. It fails for a broken
// boucle.toml only if there is no last good copy to report that with.
func Load(dir string) (loop.Config, error) {
	a, err := Open(dir)
	if err != nil {
		return loop.Config{}, err
	}
	if a.Err != nil && !a.LastGood {
		return loop.Config{}, a.Err
	}
	return a.Config, nil
}

// Open is like [Load], and also returns the parts. It fails only if dir is no
// agent folder: see [Agent.Err]. It writes nothing.
func Open(dir string) (*Agent, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("agent folder: %w", err)
	}
	stateDir, err := loop.DefaultStateDir(dir)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		Config: loop.Config{Dir: dir, StateDir: stateDir}, Guard: &hooks.Guard{Dir: filepath.Join(stateDir, "guard")},
		WithheldDir: filepath.Join(stateDir, "withheld"),
	}
	files, c, err := a.settle()
	if err != nil {
		return nil, err
	}
	a.Config.Name = cmp.Or(c.Agent.Name, filepath.Base(dir))
	a.Interval = time.Duration(c.Schedule.Interval)
	w := wiring{a, c, files}
	w.credentials()
	w.models()
	w.repos()
	w.services()
	w.alerts()
	w.hooks()
	return a, w.sources()
}

// Iteration returns a stand-in for an iteration, with which to use the parts
// outside a run: to push by hand, say, or to approve an action.
func (a *Agent) Iteration(ctx context.Context) *boucle.Iteration {
	it := &boucle.Iteration{Dir: a.Config.Dir, State: loop.OpenState(a.Config.StateDir), Memory: a.Config.Memory}
	it.Agent, it.Log = a.Config.Name, secret.Logger(cmp.Or(a.Config.Logger, slog.Default()), it.Secrets)
	a.noteSecrets(ctx, it)
	return it
}

// wiring makes an Agent's parts. It is the one place where defaults are chosen.
type wiring struct {
	*Agent
	c     *config.Config
	files files
}
