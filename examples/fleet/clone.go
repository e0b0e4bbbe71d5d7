package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

const gitTimeout = 10 * time.Minute

// A clone is a worker's copy of an agent's repository.
//
// It is only a cache: the remote holds the agent, and the Handover its state. So
// a clone that is damaged, or that a worker died in, is simply made anew. Only
// the holder of its lock file may use it.
type clone struct {
	dir string
	url string
}

func newClone(cacheDir string, spec Agent) clone {
	// With the hash, a name that is added again with another URL gets a new clone.
	name := fmt.Sprintf("%s-%.4x", spec.Name, sha256.Sum256([]byte(spec.URL)))
	return clone{dir: filepath.Join(cacheDir, name), url: spec.URL}
}

func (c clone) lockFile() string { return c.dir + ".lock" }
func (c clone) stateDir() string { return c.dir + ".state" }
func (c clone) tasksDir() string { return c.dir + ".tasks" }

// refresh brings the clone to what the remote has. With keepUnpushed, commits
// that are ahead of the remote stay.
func (c clone) refresh(ctx context.Context, keepUnpushed bool) error {
	if loop.Unfinished(c.stateDir()) {
		// A worker died here. If the loop recovered that run, its guard would
		// take what people have pushed since for the model's doing, and undo it.
		if err := c.remove(); err != nil {
			return err
		}
		return c.replace(ctx)
	}
	if err := c.update(ctx, keepUnpushed); err != nil {
		return c.replace(ctx) // the clone is missing or damaged, or else this fails too
	}
	return nil
}

// update is the quick way to refresh a clone that is in good order.
func (c clone) update(ctx context.Context, keepUnpushed bool) error {
	if err := c.git(ctx, "fetch", "-q", "--no-auto-gc", "origin"); err != nil {
		return err
	}
	if keepUnpushed && c.contains(ctx, "@{upstream}") {
		return nil
	}
	if err := c.git(ctx, "reset", "-q", "--hard", "@{upstream}"); err != nil {
		return err
	}
	return c.git(ctx, "clean", "-qfd")
}

// replace clones the remote anew. If that fails, the old clone stays as it was.
func (c clone) replace(ctx context.Context) error {
	fresh := c.dir + ".new"
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	if err := git(ctx, "clone", "-q", "--template=", "--", c.url, fresh); err != nil {
		return err
	}
	if err := os.RemoveAll(c.dir); err != nil {
		return err
	}
	return os.Rename(fresh, c.dir)
}

func (c clone) remove() error {
	if err := os.RemoveAll(c.dir); err != nil {
		return err
	}
	return os.RemoveAll(c.stateDir())
}

// contains reports whether a commit is in the history of what is checked out.
func (c clone) contains(ctx context.Context, commit string) bool {
	return c.git(ctx, "merge-base", "--is-ancestor", commit, "HEAD") == nil
}

// openAgent opens the agent in the clone. If there is no clone, or it is no
// agent, it returns one that fails.
func (c clone) openAgent() (*agent.Agent, error) {
	if _, err := os.Stat(c.dir); err != nil {
		return c.openFailingAgent()
	}
	a, err := agent.Open(c.dir, &agent.Options{StateDir: c.stateDir()})
	if err != nil {
		return c.openFailingAgent()
	}
	return a, nil
}

// openFailingAgent opens an empty folder in place of the clone. Its iteration
// fails, and that failure is counted and alerted like any other.
func (c clone) openFailingAgent() (*agent.Agent, error) {
	empty := c.dir + ".empty"
	if err := os.MkdirAll(empty, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(empty, "boucle.toml"), nil, 0o600); err != nil {
		return nil, err
	}
	a, err := agent.Open(empty, &agent.Options{StateDir: c.stateDir()})
	if err != nil {
		return nil, err
	}
	a.Err = errors.New("the repository has no boucle.toml at its top")
	return a, nil
}

// git runs git in the clone. It names the repository, since in a damaged clone
// git would otherwise look further up, and might reset some other one.
func (c clone) git(ctx context.Context, args ...string) error {
	inClone := []string{"--git-dir", filepath.Join(c.dir, ".git"), "--work-tree", c.dir}
	return git(ctx, slices.Concat(inClone, args)...)
}

func git(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()

	// A model may have left a hook or a file monitor in the clone, which git would run.
	noHooks := []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(noHooks, args)...)
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0") // nobody is there to type a password
	cmd.WaitDelay = time.Second                             // a child such as ssh may keep the output open
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("git: %w: %.500s", err, out)
	}
	return nil
}
