package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
)

const (
	// timeout bounds one git command, the network included.
	timeout = 10 * time.Minute
	// maxStderr is how much of the end of git's error output is kept.
	maxStderr = 4000
	// maxTries bounds the runs of one command, each of which may meet another lock file.
	maxTries = 4
)

const (
	// lockWait is how long a lock file that may have an owner is waited for.
	lockWait = 5 * time.Second
	// lockPoll is how often it is looked at meanwhile.
	lockPoll = 50 * time.Millisecond
	// minStaleAge is the least age of a lock file that is removed. It allows for
	// editors, which take the lock through a library and run no git process.
	minStaleAge = time.Second
)

// settings keep git from running programs that a repository names, from
// asking for a passphrase and from leaving a process behind.
var settings = []string{
	"-c", "core.hooksPath=/dev/null",
	"-c", "core.fsmonitor=false",
	"-c", "commit.gpgSign=false",
	"-c", "gc.autoDetach=false",
	"-c", "maintenance.autoDetach=false",
	"-c", "core.quotePath=false",
}

// syncSettings have git put objects, refs and the index on the disk before it
// moves them into place, so that a power cut cannot leave them empty. Git
// before 2.36 knows only the second, and so syncs only objects.
var syncSettings = []string{
	"-c", "core.fsync=loose-object,reference,index",
	"-c", "core.fsyncObjectFiles=true",
}

// syncWarning is what git 2.36 and later say of the setting for older ones.
// Dropping the line is cheaper than asking for git's version in every run.
var syncWarning = regexp.MustCompile(`(?im)^warning: core\.fsyncObjectFiles is deprecated.*\n?`)

// passedEnv names the variables that git gets beside the harmless ones of [proc.Env].
var passedEnv = []string{
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	"GIT_EXEC_PATH", "GIT_SSL_*", "GIT_SSH*", "SSH_AUTH_SOCK", "GIT_CEILING_DIRECTORIES",
}

// fixedEnv makes git speak English, ask nothing, take no needless lock, and
// show each commit as it really is.
var fixedEnv = []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1"}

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
		out, err := r.feedOnce(ctx, input, args)
		if err == nil || tries == maxTries {
			return out, err
		}
		cleared := r.clearLock(ctx, err)
		if !cleared {
			return out, err
		}
	}
}

func (r *Repo) feedOnce(ctx context.Context, input string, args []string) (string, error) {
	var stdout strings.Builder
	cmd := r.Cmd(args...)
	cmd.Stdout = &stdout
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	err := Exec(ctx, cmd)
	return stdout.String(), err
}

// Cmd returns the git command, for Exec.
func (r *Repo) Cmd(args ...string) proc.Cmd {
	return proc.Cmd{
		Args:    slices.Concat([]string{"git"}, settings, syncSettings, args),
		Dir:     r.Dir,
		Env:     slices.Concat(proc.Env(passedEnv...), fixedEnv, r.Env),
		Timeout: timeout,
	}
}

// Exec runs a command from Cmd.
func Exec(ctx context.Context, c proc.Cmd) error {
	stderr := &proc.Tail{Max: maxStderr}
	c.Stderr = stderr
	code, err := proc.Run(ctx, c)
	if err != nil {
		return fmt.Errorf("git %s: %w", subcommand(c), err)
	}
	said := syncWarning.ReplaceAllString(stderr.String(), "")
	noteDamage(ctx, c, said)
	if code != 0 {
		return fmt.Errorf("git %s: %w", subcommand(c), &proc.ExitError{Code: code, Stderr: strings.TrimSpace(said)})
	}
	return nil
}

// subcommand returns the word after git's settings, such as "commit".
func subcommand(c proc.Cmd) string {
	args := c.Args[1:]
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// ExitCode returns the exit code in err, or -1.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code
	}
	return -1
}

// clearLock reports whether gitErr is about a lock file that has since gone. It
// removes the file only when no git process is left that could own it.
func (r *Repo) clearLock(ctx context.Context, gitErr error) bool {
	path, ok := lockFile(gitErr)
	if !ok || r.Top == "" {
		return false
	}
	deadline := time.Now().Add(lockWait)
	for time.Now().Before(deadline) && ctx.Err() == nil {
		info, err := os.Stat(path)
		if err != nil {
			return true
		}
		if time.Since(info.ModTime()).Abs() > minStaleAge && !proc.GitRunning(r.Top) {
			return os.Remove(path) == nil
		}
		time.Sleep(lockPoll)
	}
	return false
}

// lockFile returns the lock file that gitErr complains of, if it does.
func lockFile(gitErr error) (string, bool) {
	_, rest, _ := strings.Cut(gitErr.Error(), "Unable to create '")
	locked, _, ok := strings.Cut(rest, ".lock': File exists")
	return locked + ".lock", ok
}
