package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle/loop"
)

func cloneDir(cache string, a Agent) string {
	return filepath.Join(cache, fmt.Sprintf("%s-%.4x", a.Name, sha256.Sum256([]byte(a.URL))))
}

// refresh makes dir exactly what the remote has. The clone is only a cache, so
// one that is damaged, or that a worker died in, is made anew.
func refresh(ctx context.Context, dir, url string) error {
	state, err := loop.DefaultStateDir(dir)
	if err == nil && loop.Unfinished(state) {
		err = errors.Join(errors.New("a run died here"), os.RemoveAll(state))
	}
	for _, args := range [][]string{{"fetch", "-q", "--no-auto-gc", "origin"}, {"reset", "-q", "--hard", "@{upstream}"}, {"clean", "-qfd"}} {
		if err == nil {
			err = git(ctx, append([]string{"--git-dir", dir + "/.git", "--work-tree", dir}, args...)...)
		}
	}
	if err == nil {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return git(ctx, "clone", "-q", "--template=", "--", url, dir)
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
