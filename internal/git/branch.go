package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Branches is where a repository's own branches are.
const Branches = "refs/heads/"

// placeholderBranch is what the file HEAD names in a repository that keeps its
// refs in a table, and not in files.
const placeholderBranch = ".invalid"

// Branch returns the branch that is checked out, or "" if HEAD is detached. The
// receiver has to come from [Open].
func (r *Repo) Branch(ctx context.Context) (string, error) {
	// Reading the file spares most runs a process.
	if head, err := os.ReadFile(filepath.Join(r.GitDir, "HEAD")); err == nil {
		branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "+Branches)
		if onBranch && branch != placeholderBranch {
			return branch, nil
		}
	}
	ref, err := r.Line(ctx, "symbolic-ref", "-q", "HEAD")
	if ExitCode(err) == 1 {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(ref, Branches), nil
}

// Resolve returns the commit that a ref points to, or "" if there is no such ref.
func (r *Repo) Resolve(ctx context.Context, ref string) (string, error) {
	commit, err := r.Line(ctx, "rev-parse", "--verify", "-q", "--end-of-options", ref+"^{commit}")
	if ExitCode(err) == 1 {
		return "", nil
	}
	return commit, err
}

// AtTop returns r for the top of its work tree. The receiver has to come from [Open].
func (r *Repo) AtTop() *Repo {
	top := *r
	top.Dir = r.Top
	top.Prefix = ""
	return &top
}
