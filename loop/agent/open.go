package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// Options adjust [Open].
type Options struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// StateDir replaces the one that [loop.DefaultStateDir] gives. With it, even
	// an agent whose folder is gone opens, from its last good copy.
	StateDir string
	// Program is the command that alerts and findings tell a person to run.
	// The default is "boucle".
	Program string
	// Customize may change the agent once it is wired: swap a part, or add one.
	// It is called at every opening, also when [Agent.Err] is set, so it should
	// be quick and change nothing outside the Agent. The [outbox] table is
	// applied afterwards, and so covers the kinds that it adds.
	//
	// Its error, or its panic, becomes Agent.Err. Iterations then fail and are
	// alerted as they are for a broken boucle.toml, so add any alert channel
	// before what can fail.
	Customize func(*Agent) error
}

// Load returns the configuration of the agent in dir, as it is now. It fails for
// a broken boucle.toml only if there is no last good copy to report that with.
//
// The Config does not follow later edits of the folder. To keep an agent
// running, use [Run], which reads the folder again for each iteration.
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

// Open is like [Load], and returns the whole agent. It fails only if dir is no
// agent folder: see [Agent.Err]. It writes nothing. Opts may be nil.
func Open(dir string, opts *Options) (*Agent, error) {
	opts = cmp.Or(opts, &Options{})
	dir, err := resolveDir(dir, opts.StateDir != "")
	if err != nil {
		return nil, err
	}
	stateDir, err := resolveStateDir(dir, opts.StateDir)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		Config: loop.Config{Dir: dir, StateDir: stateDir, Wording: wording(cmp.Or(opts.Program, "boucle"))},
		Guard:  &hooks.Guard{StateDir: filepath.Join(stateDir, layout.GuardDir), Allow: onlyLowersBudget},
	}
	source, err := a.chooseSource()
	if err != nil {
		return nil, err
	}
	a.Err = source.fileErr
	a.LastGood = source.lastGood
	a.Warnings = source.warnings

	w := &wiring{Agent: a, toml: source.toml, source: source}
	w.wire()
	if opts.Customize != nil {
		if err := panics.Catch(func() error { return opts.Customize(a) }); err != nil {
			w.fail(secret.RedactError(err, a.Iteration(context.Background()).Secrets()))
		}
		w.seatSwappedRunner()
		w.offerConsultTool()
	}
	w.applyApprovalRules()
	w.alertInChat()
	return a, nil
}

// Find returns the nearest agent folder, from dir upwards, and whether there is one.
func Find(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, config.FileName)); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// resolveDir returns the agent folder as an absolute path that is free of links.
func resolveDir(dir string, mayBeGone bool) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is a file: name the agent's folder", dir)
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil && mayBeGone {
		return dir, nil
	}
	if err != nil {
		return "", fmt.Errorf("agent folder: %w", err)
	}
	return resolved, nil
}

func resolveStateDir(dir, chosen string) (string, error) {
	if chosen == "" {
		return loop.DefaultStateDir(dir)
	}
	return filepath.Abs(chosen)
}
