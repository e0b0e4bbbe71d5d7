package gitrepair

import (
	"bytes"
	"context"
	"crypto/sha1"
	"os"
	"slices"

	"github.com/boucle-go/boucle/internal/git"
)

const (
	indexSignature   = "DIRC"
	indexHeaderBytes = 12
)

// indexDamaged reports whether there is an index, and it is damaged. The checksum
// is tested only for one of at most maxBytes.
func (r *repository) indexDamaged(maxBytes int64) bool {
	info, err := os.Stat(r.own("index"))
	if err != nil {
		return false
	}
	if info.Size() > maxBytes {
		start, err := readAt(r.own("index"), 0, len(indexSignature))
		return err == nil && string(start) != indexSignature
	}
	data, err := os.ReadFile(r.own("index"))
	if err != nil {
		return false
	}
	if len(data) < indexHeaderBytes+sha1.Size || !bytes.HasPrefix(data, []byte(indexSignature)) {
		return true
	}
	return !endsInChecksum(data, sha1Digits) && !endsInChecksum(data, sha256Digits) && !skipsChecksum(data)
}

func endsInChecksum(data []byte, digits int) bool {
	sum := newHash(digits)
	end := len(data) - sum.Size()
	sum.Write(data[:end])
	return bytes.Equal(sum.Sum(nil), data[end:])
}

// skipsChecksum reports whether an index ends in zeros because git was told to
// save the time, as index.skipHash does. The zeros of a power cut go further back
// than the checksum and the padding of the last entry.
func skipsChecksum(data []byte) bool {
	const mostZeros = sha256Digits/2 + 8
	zeros := len(data) - len(bytes.TrimRight(data, "\x00"))
	return zeros >= sha1.Size && zeros <= mostZeros
}

// indexUsable reports whether there is an index that git can read.
func (f *fixer) indexUsable(ctx context.Context) (bool, error) {
	if !exists(f.own("index")) || f.indexDamaged(unlimited) {
		return false, nil
	}
	_, err := f.Run(ctx, "ls-files", "--unmerged")
	if git.ExitCode(err) > 0 {
		return false, nil
	}
	return err == nil, err
}

// fixIndex rebuilds the index from the last commit if it is damaged, or lists objects that are gone.
func (f *fixer) fixIndex(ctx context.Context) error {
	path := f.own("index")
	usable, err := f.indexUsable(ctx)
	if err != nil {
		return err
	}
	damage := describe(path)
	if usable {
		whole, err := f.canWalk(ctx, nil, "--objects", "--single-worktree", "--indexed-objects")
		if whole || err != nil {
			return err
		}
		damage = path + " (it lists objects that are lost)"
	}
	source := "HEAD"
	_, err = f.Run(ctx, "rev-parse", "-q", "--verify", "HEAD")
	if git.ExitCode(err) == 1 {
		if !exists(path) {
			return nil // nothing has been added yet
		}
		source = "--empty"
	} else if err != nil {
		return err
	}
	if err := f.rebuildIndex(ctx, source); err != nil {
		return err
	}
	f.reportf("%s was rebuilt from the last commit. Whatever was staged is no longer staged, and no file is marked "+
		"as unchanged; the files themselves are as they were", damage)
	if f.CheckIdle() != nil {
		f.reportf("the merge or rebase that is under way in %s has lost what it had staged: "+
			"abort it and start it again, since a commit now would leave out some of its changes", f.Top)
	}
	return nil
}

// rebuildIndex replaces the index with what git read-tree makes of source.
func (f *fixer) rebuildIndex(ctx context.Context, source string) error {
	temp, path, err := f.withTempIndex()
	if err != nil {
		return err
	}
	defer os.Remove(path)
	if _, err := temp.Run(ctx, "read-tree", source); err != nil {
		return err
	}
	if err := markSparseFiles(ctx, temp); err != nil {
		return err
	}
	// Without the files' times, every later command would have to read them all.
	if _, err := temp.Run(ctx, "update-index", "-q", "--refresh"); err != nil && git.ExitCode(err) != 1 {
		return err
	}
	if err := f.keepCopy(f.own("index")); err != nil {
		return err
	}
	return os.Rename(path, f.own("index"))
}

// markSparseFiles keeps the files that a sparse checkout leaves out from looking deleted.
func markSparseFiles(ctx context.Context, repo *git.Repo) error {
	sparse, err := repo.Line(ctx, "config", "--type=bool", "--default=false", "core.sparseCheckout")
	if sparse != "true" {
		return err
	}
	absent, err := repo.Run(ctx, "ls-files", "--deleted", "-z")
	if err != nil {
		return err
	}
	_, err = repo.Feed(ctx, absent, "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// withTempIndex returns the repository with an index of its own, which does not exist yet, and that index's path.
func (f *fixer) withTempIndex() (*git.Repo, string, error) {
	path := f.own(tempFile + ".index")
	for _, leftover := range []string{path, path + ".lock"} {
		if err := os.RemoveAll(leftover); err != nil {
			return nil, "", err
		}
	}
	return &git.Repo{Dir: f.Top, Env: slices.Concat(f.Env, []string{"GIT_INDEX_FILE=" + path})}, path, nil
}
