package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

func cloneDir(cache string, a Agent) string {
	return filepath.Join(cache, fmt.Sprintf("%s-%.4x", a.Name, sha256.Sum256([]byte(a.URL))))
}

// refresh brings dir to what the remote has. With keep, commits that are ahead
// of the remote stay. The clone is only a cache, so one that is damaged, or that
// a worker died in, is made anew. If that fails too, dir is left as it was.
func refresh(ctx context.Context, dir, url string, keep bool) error {
	in := func(args ...string) error {
		return git(ctx, append([]string{"--git-dir", dir + "/.git", "--work-tree", dir}, args...)...)
	}
	died := loop.Unfinished(stateDir(dir))
	if !died && in("fetch", "-q", "--no-auto-gc", "origin") == nil {
		if keep && in("merge-base", "--is-ancestor", "@{upstream}", "HEAD") == nil || in("reset", "-q", "--hard", "@{upstream}") == nil && in("clean", "-qfd") == nil {
			return nil
		}
	}
	if died { // or its guard would undo what people have pushed since
		if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(stateDir(dir))); err != nil {
			return err
		}
	}
	if err := cmp.Or(os.RemoveAll(dir+".new"), git(ctx, "clone", "-q", "--template=", "--", url, dir+".new")); err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(dir), os.Rename(dir+".new", dir))
}

func stateDir(clone string) string { return clone + ".state" }

// open opens the clone. If there is none, or it is no agent, an empty folder
// stands in, so that the failure is counted and alerted like any other.
func open(dir string) (*agent.Agent, error) {
	opts := &agent.Options{StateDir: stateDir(dir)}
	a, err := agent.Open(dir, opts)
	if _, missing := os.Stat(dir); err == nil && missing == nil {
		return a, nil
	}
	empty := dir + ".empty"
	if err := errors.Join(os.MkdirAll(empty, 0o700), os.WriteFile(empty+"/boucle.toml", nil, 0o600)); err != nil {
		return nil, err
	}
	if a, err = agent.Open(empty, opts); err == nil {
		a.Err = errors.New("the repository has no boucle.toml at its top")
	}
	return a, err
}

func git(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "GIT_TERMINAL_PROMPT=0"), time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git: %w: %.500s", err, out)
	}
	return nil
}
