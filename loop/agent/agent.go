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
	"os"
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

// An Agent is a [loop.Config] and the parts that it was made of.
type Agent struct {
	// Config is ready for [loop.New]. Leave its Dir and StateDir as they are,
	// since the parts were made for them.
	Config loop.Config
	// Interval is how often the agent is meant to run.
	Interval time.Duration
	// Scheduler is the [schedule] method, or "".
	Scheduler string
	// EnvNames lists the environment variables that the configuration relies on.
	EnvNames []string
	// Warnings are about the configuration. Each run logs them.
	Warnings []string
	// Err says why the configuration cannot be used. Every iteration then
	// fails with it, before the model is called.
	Err error
	// LastGood says that the parts come from the last good copy.
	LastGood bool

	// Config holds these same pointers, so a change to their fields takes effect.
	Memory         *broca.Store        // the memory; nil only with Err
	ContextScripts *contextsrc.Scripts // context.d/
	HookScripts    *hooks.Scripts      // hooks/
	Plugins        *hooks.Plugins      // plugins/
	Guard          *hooks.Guard        // [security] protected
	Budget         *hooks.Budget       // [budget]
	Outbox         *outbox.Outbox      // the kinds of action that are set up
	Alerts         *alert.Alerter      // [alerts]
	Pushers        []*gitpush.Pusher   // [[repos]]
	Linear         *linear.Source      // [linear], or nil
	Panel          *llm.Panel          // [consult]; its Chair stays when Config.Runner is swapped

	// These are for use outside a run. Changing them changes nothing in Config.
	StateFile contextsrc.Memory // HOT.md
	Screen    contextsrc.Screen // with no Source, to review what was withheld
	Late      *outbox.Late      // [late], or nil
	Models    []*llm.CLI        // the agent's own, and then its fallbacks
	// Credentials holds each [credentials.NAME]. A GitHub App's is for the first
	// repository that names it.
	Credentials map[string]boucle.CredentialProvider
}

// Options adjust [Open].
type Options struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// StateDir replaces the one that [loop.DefaultStateDir] gives. With it, even
	// an agent whose folder is gone opens, from its last good copy.
	StateDir string
}

// Load returns the configuration of the agent in dir. It fails for a broken
// boucle.toml only if there is no last good copy to report that with.
func Load(dir string) (loop.Config, error) {
	a, err := Open(dir, nil)
	if err != nil {
		return loop.Config{}, err
	}
	if a.Err != nil && !a.LastGood {
		return loop.Config{}, a.Err
	}
	return a.Config, nil
}

// Open is like [Load], and also returns the parts. It fails only if dir is no
// agent folder: see [Agent.Err]. It writes nothing. Opts may be nil.
func Open(dir string, opts *Options) (*Agent, error) {
	dir, stateDir, err := locate(dir, cmp.Or(opts, &Options{}).StateDir)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		Config: loop.Config{Dir: dir, StateDir: stateDir}, Guard: &hooks.Guard{StateDir: filepath.Join(stateDir, "guard")},
	}
	a.Config.Wording = wording("boucle")
	files, c, err := a.settle()
	if err != nil {
		return nil, err
	}
	a.Config.Name = cmp.Or(c.Agent.Name, filepath.Base(dir))
	a.Interval, a.Scheduler = time.Duration(c.Schedule.Interval), c.Schedule.Method
	w := wiring{a, c, files}
	w.credentials()
	w.models()
	w.repos()
	w.services()
	w.alerts()
	w.hooks()
	w.sources()
	return a, nil
}

func locate(dir, stateDir string) (_, _ string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return "", "", fmt.Errorf("%s is a file: name the agent's folder", dir)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	} else if stateDir == "" {
		return "", "", fmt.Errorf("agent folder: %w", err)
	}
	if stateDir == "" {
		stateDir, err = loop.DefaultStateDir(dir)
	} else {
		stateDir, err = filepath.Abs(stateDir)
	}
	return dir, stateDir, err
}

// Iteration returns a stand-in for an iteration, with which to use the parts
// outside a run: to push by hand, say, or to approve an action.
func (a *Agent) Iteration(ctx context.Context) *boucle.Iteration {
	it := &boucle.Iteration{Dir: a.Config.Dir, State: boucle.NewState(a.Config.StateDir), Memory: a.Config.Memory}
	it.Wording = a.Config.Wording
	it.Agent, it.Logger = a.Config.Name, secret.Logger(cmp.Or(a.Config.Logger, slog.Default()), it.Secrets)
	a.noteSecrets(ctx, it)
	return it
}

// wiring makes an Agent's parts. It is the one place where defaults are chosen.
type wiring struct {
	*Agent
	c     *config.Config
	files files
}
