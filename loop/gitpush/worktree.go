package gitpush

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/merge"
)

// moveTo moves the work tree to the plan's tip, unless that would lose an edit.
func (s *session) moveTo(ctx context.Context, p plan) error {
	if p.tip == s.repo.Head {
		return nil
	}
	if err := s.prepareMove(ctx, p.tip); err != nil {
		return err
	}
	// Once begun, the move is seen through: half of it would look like the model's work.
	ctx = context.WithoutCancel(ctx)
	args := []string{"merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", p.tip}
	if p.rebuilt {
		args = []string{"checkout", "-q", "--no-overwrite-ignore", "--no-recurse-submodules"}
		if s.localBranch != "" {
			args = append(args, "-B", s.localBranch)
		}
		args = append(args, p.tip)
	}
	_, err := s.repo.Run(ctx, args...)
	return err
}

// prepareMove does what has to come before the work tree moves to commit.
func (s *session) prepareMove(ctx context.Context, commit string) error {
	if err := s.downloadLFSForPull(ctx, commit); err != nil {
		return err
	}
	if err := s.repo.CheckIdle(); err != nil {
		return err
	}
	// The checks and the transfers take time, in which a person may have been at work.
	branch, err := s.repo.Branch(ctx)
	if err != nil {
		return err
	}
	if branch != s.localBranch || git.Head(ctx, s.repo.Top) != s.repo.Head {
		return fmt.Errorf("something else was committed or checked out in %s, so it was left alone", s.repo.Top)
	}
	return s.it.AddPull(boucle.Pull{From: s.repo.Head, To: commit})
}

// moveWithEdits moves the work tree to commit whatever is in the way, and takes
// its uncommitted edits along. It first keeps what it may overwrite.
//
// The branch moves last. After a kill it therefore still holds the removed commits,
// nothing is pushed, and a second Rejoin finishes the move.
func (s *session) moveWithEdits(ctx context.Context, commit string, result *Rejoined) error {
	if commit == s.repo.Head {
		return nil
	}
	if s.repo.Head == "" {
		return s.moveTo(ctx, plan{tip: commit})
	}
	if err := s.prepareMove(ctx, commit); err != nil {
		return err
	}
	moved, err := s.merger().Changes(ctx, s.repo.Head, commit)
	if err != nil {
		return err
	}
	before, err := s.takeSnapshot(ctx, moved)
	if err != nil {
		return err
	}
	after, conflicts, err := s.merger().Combine(ctx, s.repo.Head, commit, before.files, merge.WinEdits)
	if err != nil {
		return err
	}
	touched := slices.Collect(maps.Keys(moved))
	result.Kept, err = s.repo.Keep(ctx, "rejoin", s.repo.Head)
	if err != nil {
		return err
	}
	result.KeptEdits, err = s.keepEdits(ctx, before, touched)
	if err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx)
	_, err = before.repo.Run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", before.files, after)
	if err != nil {
		return err
	}
	if len(touched) > 0 {
		literal := s.atTop()
		literal.Env = append(literal.Env, "GIT_LITERAL_PATHSPECS=1")
		_, err := literal.Feed(ctx, strings.Join(touched, "\x00"),
			"reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", commit)
		if err != nil {
			return err
		}
	}
	if _, err := s.atTop().Run(ctx, "update-ref", "-m", "boucle: rejoin", "HEAD", commit, s.repo.Head); err != nil {
		return err
	}
	result.Commit = commit
	result.EditConflicts = conflicts
	return nil
}

// A snapshot is the uncommitted state of the work tree.
type snapshot struct {
	// staged is the tree of the index. Files has, beside that, what is on the disk
	// at the paths that are about to move.
	staged, files string
	// repo is the real repository, with an index of its own that matches files.
	repo *git.Repo
}

// takeSnapshot reads the files at the paths in moved, also those that git ignores.
// It reads no other, and so the move leaves every other alone.
func (s *session) takeSnapshot(ctx context.Context, moved map[string]merge.Change) (snapshot, error) {
	repo, err := s.withCopyOfIndex()
	if err != nil {
		return snapshot{}, err
	}
	staged, err := repo.Line(ctx, "write-tree")
	if err != nil {
		return snapshot{}, fmt.Errorf("resolve the conflicts that git status shows in %s: %w", s.repo.Top, err)
	}
	var paths strings.Builder
	for file := range moved {
		// A folder is not a file to keep. Git refuses the move if it would lose what is in one.
		if info, err := os.Lstat(filepath.Join(s.repo.Top, file)); err != nil || !info.IsDir() {
			paths.WriteString(file + "\x00")
		}
	}
	if _, err := repo.Feed(ctx, paths.String(), "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return snapshot{}, err
	}
	files, err := repo.Line(ctx, "write-tree")
	return snapshot{staged: staged, files: files, repo: repo}, err
}

// withCopyOfIndex returns the real repository with an index that may be changed freely.
func (s *session) withCopyOfIndex() (*git.Repo, error) {
	scratch, err := s.scratch("snapshot")
	if err != nil {
		return nil, err
	}
	copyPath := filepath.Join(scratch.Dir, "index")
	repo := s.atTop()
	repo.Env = append(repo.Env, "GIT_INDEX_FILE="+copyPath)

	indexPath := filepath.Join(s.repo.GitDir, "index")
	info, err := os.Stat(indexPath)
	if errors.Is(err, fs.ErrNotExist) {
		return repo, nil
	}
	if err != nil {
		return nil, err
	}
	index, err := os.ReadFile(indexPath)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(copyPath, index, 0o600); err != nil {
		return nil, err
	}
	// Git goes by the index's time to tell which files may have changed unseen.
	return repo, os.Chtimes(copyPath, info.ModTime(), info.ModTime())
}

// keepEdits gives a snapshot a kept ref if one of touched has an uncommitted
// edit, and returns that ref. The commit's parent has what was staged.
func (s *session) keepEdits(ctx context.Context, edits snapshot, touched []string) (string, error) {
	commit := s.repo.Head
	atRisk := false
	for _, state := range []struct{ tree, message string }{
		{edits.staged, "What was staged before a rejoin"},
		{edits.files, "The uncommitted files before a rejoin"},
	} {
		edited, err := s.merger().Changes(ctx, s.repo.Head, state.tree)
		if err != nil {
			return "", err
		}
		isEdited := func(file string) bool { return edited[file] != merge.Change{} }
		atRisk = atRisk || slices.ContainsFunc(touched, isEdited)
		commit, err = s.repo.Line(ctx, "commit-tree", "-p", commit, "-m", state.message, state.tree)
		if err != nil {
			return "", err
		}
	}
	if !atRisk {
		return "", nil
	}
	return s.repo.Keep(ctx, "rejoin-edits", commit)
}
