// Package git runs git, without the repository's hooks and without the
// secrets in this process's environment.
package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrNoRepo is returned by Open for a folder outside any repository.
var ErrNoRepo = errors.New("not in a git repository")

// The identity that the loop commits under unless it is given another.
const (
	DefaultName  = "Boucle"
	DefaultEmail = "boucle@agent"
)

// A Repo is a folder in which git is run. One with only Dir set can run
// commands. The other fields are set by [Open], and are not kept up to date.
type Repo struct {
	// Dir is the folder, which may be below the top of the work tree.
	Dir string
	// Env is added to git's environment.
	Env []string

	// Top is the top of the work tree.
	Top string
	// GitDir is the work tree's .git folder.
	GitDir string
	// CommonDir holds the objects and refs. It differs from GitDir in a linked work tree.
	CommonDir string
	// Prefix is Dir relative to Top: empty, or ending in a slash.
	Prefix string
	// Head is the commit checked out at the time, or "" on an unborn branch.
	Head string
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	// Without this check, a missing folder would look like a missing git.
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w: check that path, or clone the repository there", err)
	}
	r := &Repo{Dir: dir}
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix", "--verify", "-q", "HEAD")
	if err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRepo)
	}
	const answers = 5
	lines := strings.Split(out+"\n", "\n")
	complete := len(lines) >= answers
	// On an unborn branch, git prints every answer but HEAD and exits with 1.
	unborn := complete && ExitCode(err) == 1
	if err != nil && !unborn {
		return nil, blameVersion(ctx, fmt.Errorf("open %s: %w", dir, err))
	}
	// A git that does not know an option prints it as if it were an answer.
	if !complete || !filepath.IsAbs(lines[0]) {
		return nil, blameVersion(ctx, fmt.Errorf("open %s: git rev-parse printed %q", dir, out))
	}
	r.Top = lines[0]
	r.GitDir = lines[1]
	r.CommonDir = lines[2]
	r.Prefix = lines[3]
	r.Head = lines[4]
	return r, nil
}

// operations lists what git can be in the middle of, by the file in GitDir that shows it.
var operations = []struct{ file, command string }{
	{"rebase-merge", "rebase"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
}

// CheckIdle returns an error if a merge, rebase or the like is under way.
func (r *Repo) CheckIdle() error {
	for _, op := range operations {
		if _, err := os.Stat(filepath.Join(r.GitDir, op.file)); err == nil {
			return fmt.Errorf("%s is in the middle of a %s: finish it, or run git %[2]s --abort", r.Top, op.command)
		}
	}
	return nil
}

// CheckWritable returns an error if this user could not write a commit here.
func (r *Repo) CheckWritable() error {
	const mayWrite = 2
	for _, dir := range []string{r.GitDir, r.CommonDir + "/objects", r.CommonDir + "/refs/heads"} {
		err := syscall.Access(dir, mayWrite)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			return fmt.Errorf("nothing can be committed, since %s cannot be written (%w): "+
				"give it back to this user, as after a git command with sudo", dir, err)
		}
	}
	return nil
}

// Identity returns the variables that make git commit as name and email.
func Identity(name, email string) []string {
	return []string{
		"GIT_AUTHOR_NAME=" + name,
		"GIT_AUTHOR_EMAIL=" + email,
		"GIT_COMMITTER_NAME=" + name,
		"GIT_COMMITTER_EMAIL=" + email,
	}
}
