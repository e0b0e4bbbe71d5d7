// Package git runs git, without the repository's hooks and without the
// secrets in this process's environment.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
)

// ErrNoRepo is returned by Open for a folder outside any repository.
var ErrNoRepo = errors.New("not in a git repository")

// timeout bounds one git command, the network included.
const timeout = 10 * time.Minute

// settings keep git from running programs that a repository names, from
// asking for a passphrase and from leaving a process behind.
var settings = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgSign=false",
	"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "core.quotePath=false",
}

// A Repo is a folder in which git is run.
type Repo struct {
	Dir string
	// Env is added to git's environment.
	Env []string

	// The rest is set by Open.

	// Top is the top of the work tree, and GitDir its .git folder.
	Top, GitDir string
	// CommonDir differs from GitDir in a linked work tree.
	CommonDir string
	// Prefix is Dir relative to Top: empty, or ending in a slash.
	Prefix string
	// Head is the commit checked out at the time, or "" on an unborn branch.
	Head string
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := os.Stat(dir); err != nil { // or the error would seem to be about git itself
		return nil, err
	}
	r := &Repo{Dir: dir}
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix", "--verify", "-q", "HEAD")
	if err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRepo)
	}
	f := strings.Split(out+"\n", "\n")
	if err != nil && ExitCode(err) != 1 || len(f) < 5 {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	r.Top, r.GitDir, r.CommonDir, r.Prefix, r.Head = f[0], f[1], f[2], f[3], f[4]
	return r, nil
}

// Run runs git and returns its standard output, also when it fails.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Line is like Run for output of one line.
func (r *Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimSpace(out), err
}

// Names is like Run for output of NUL-terminated names.
func (r *Repo) Names(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Run(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Feed is like Run, with input. It clears a lock file that a dead git left.
func (r *Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	for tries := 1; ; tries++ {
		var stdout strings.Builder
		c := r.Cmd(args...)
		c.Stdout = &stdout
		if input != "" {
			c.Stdin = strings.NewReader(input)
		}
		err := Exec(ctx, c)
		if err == nil || tries == 4 || !r.clearLock(ctx, err) {
			return stdout.String(), err
		}
	}
}

// Cmd returns the git command, for Exec.
func (r *Repo) Cmd(args ...string) proc.Cmd {
	env := proc.Env("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_SSL_*", "GIT_SSH*", "SSH_AUTH_SOCK", "GIT_CEILING_DIRECTORIES")
	return proc.Cmd{
		Args:    slices.Concat([]string{"git"}, settings, args),
		Dir:     r.Dir,
		Env:     slices.Concat(env, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1"}, r.Env),
		Timeout: timeout,
	}
}

// Exec runs a command from Cmd.
func Exec(ctx context.Context, c proc.Cmd) error {
	stderr := &proc.Tail{Max: 4000}
	c.Stderr = stderr
	code, err := proc.Run(ctx, c)
	if err == nil && code != 0 {
		err = &proc.ExitError{Code: code, Stderr: stderr.String()}
	}
	if err != nil {
		args := c.Args[1:]
		for args[0] == "-c" {
			args = args[2:]
		}
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return nil
}

// ExitCode returns the exit code in err, or -1.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code
	}
	return -1
}

// clearLock reports whether err is about a lock file that is now gone. It
// removes the file only when no git process is left that could own it.
func (r *Repo) clearLock(ctx context.Context, err error) bool {
	_, rest, _ := strings.Cut(err.Error(), "Unable to create '")
	path, _, ok := strings.Cut(rest, ".lock': File exists")
	if !ok || r.Top == "" {
		return false
	}
	path += ".lock"
	for end := time.Now().Add(5 * time.Second); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		info, err := os.Stat(path)
		if err != nil {
			return true
		}
		// The age allows for editors, which use a library and no git process.
		if time.Since(info.ModTime()).Abs() > time.Second && !proc.GitRunning(r.Top) {
			return os.Remove(path) == nil
		}
	}
	return false
}

// Settled returns an error if a merge, rebase or the like is under way.
func (r *Repo) Settled() error {
	for _, op := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Stat(filepath.Join(r.GitDir, op[0])); err == nil {
			return fmt.Errorf("%s is in the middle of a %s: finish it, or run git %[2]s --abort", r.Top, op[1])
		}
	}
	return nil
}

// Identity returns the variables that make git commit as name and email.
func Identity(name, email string) []string {
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
}

// The identity that the loop commits under unless it is given another.
const (
	DefaultName  = "Boucle"
	DefaultEmail = "boucle@agent"
)
