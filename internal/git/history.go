package git

import (
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// TrackingRefs is where the bundled pusher notes the branches of its remotes.
// It is to a remote given by URL what refs/remotes/ is to a named one.
const TrackingRefs = "refs/boucle/"

// sha1Size is the size in bytes of the shortest kind of commit name.
const sha1Size = 20

// Head returns the commit checked out in dir, or "" if there is none.
func Head(ctx context.Context, dir string) string {
	if commit, ok := readHead(dir); ok {
		return commit
	}
	repo := &Repo{Dir: dir}
	commit, _ := repo.Line(ctx, "rev-parse", "--verify", "-q", "HEAD^{commit}") // a failure prints nothing
	return commit
}

// readHead finds HEAD in the two files that usually hold it. Not running git
// for that spares an iteration a tenth of its overhead.
func readHead(dir string) (string, bool) {
	head, err := os.ReadFile(dir + "/.git/HEAD")
	if err != nil {
		return "", false
	}
	ref, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: ")
	if !onBranch {
		return "", false
	}
	name, err := os.ReadFile(filepath.Join(dir, ".git", ref))
	if err != nil {
		return "", false
	}
	sum, err := hex.DecodeString(strings.TrimSpace(string(name)))
	if err != nil || len(sum) < sha1Size {
		return "", false
	}
	return hex.EncodeToString(sum), true
}

// Contains reports whether commit is tip or one of its ancestors. An empty commit
// is in every history.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if commit == "" || commit == tip {
		return true, nil
	}
	if tip == "" {
		return false, nil
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if ExitCode(err) == 1 {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// Has reports whether the repository has the commit, on a branch or not.
func (r *Repo) Has(ctx context.Context, commit string) (bool, error) {
	_, err := r.Run(ctx, "rev-parse", "--verify", "-q", "--end-of-options", commit+"^{commit}")
	if ExitCode(err) == 1 {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// Range returns the input with which git's option --stdin selects the history of
// tip, less that of each commit in except. An empty one there is ignored. A
// repository can have more remote branches than fit on a command line.
func Range(tip string, except []string) string {
	var input strings.Builder
	input.WriteString(tip + "\n")
	for _, commit := range except {
		if commit != "" {
			input.WriteString("^" + commit + "\n")
		}
	}
	return input.String()
}

// InRange reports whether commit is among those that [Range] selects. The
// repository need not have it.
func (r *Repo) InRange(ctx context.Context, commit, tip string, except []string) (bool, error) {
	out, err := r.Feed(ctx, Range(tip, except), "rev-list", "--stdin")
	if err != nil {
		return false, err
	}
	return slices.Contains(strings.Fields(out), commit), nil
}

// RemoteTips returns the commits that the remote-tracking refs point to, those
// under [TrackingRefs] included. It uses no network.
func (r *Repo) RemoteTips(ctx context.Context) ([]string, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/", TrackingRefs)
	if err != nil {
		return nil, err
	}
	return strings.Fields(out), nil
}

// Changed lists the files under Dir that differ between two commits. An
// empty from stands for the start of history.
func (r *Repo) Changed(ctx context.Context, from, to string) ([]string, error) {
	if from == "" {
		return r.Names(ctx, "ls-tree", "-r", "-z", "--name-only", to)
	}
	return r.Names(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", from, to)
}
