package commitscan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
)

// A Verdict says which files have to stay out of a pending commit. Its files are
// relative to the work tree.
type Verdict struct {
	// Leaks has no Commit set.
	Leaks []Leak
	// Unreadable holds the error of each file that could not be checked.
	Unreadable map[string]error
}

// Passed returns those of the files that may be committed.
func (v Verdict) Passed(files []string) []string {
	leftOut := filesOf(v.Leaks)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return leftOut[file] || v.Unreadable[file] != nil
	})
}

// Pending checks it.Pending. Allow holds the patterns of the files that may hold
// fixtures. It runs git only if a file holds what looks like a secret.
func Pending(ctx context.Context, it *boucle.Iteration, allow []string) (Verdict, error) {
	dir := it.Pending.Tree.Dir
	recalled, err := recall(ctx, &git.Repo{Dir: dir}, it.State)
	if err != nil {
		return Verdict{}, err
	}
	known := withRecalled(it.Secrets(), recalled)

	verdict := Verdict{Unreadable: map[string]error{}}
	var readable []string
	for _, file := range it.Pending.Paths {
		sum, err := summarizeFile(filepath.Join(dir, file), known, paths.Match(allow, file))
		if err != nil && !isRemoved(err) {
			verdict.Unreadable[file] = err
			continue
		}
		readable = append(readable, file)
		if len(sum.hits) > 0 {
			verdict.Leaks = append(verdict.Leaks, newLeak(file, sum.hits[0].Hit, recalled))
		}
	}
	if len(verdict.Leaks) == 0 {
		return verdict, nil
	}
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) {
		return verdict, nil // without a history, every secret is new
	}
	if err != nil {
		return Verdict{}, err
	}
	verdict.Leaks, err = newOnDisk(ctx, it, repo, readable, allow)
	return verdict, err
}

// newOnDisk returns the leaks that a commit of the files would have.
func newOnDisk(ctx context.Context, it *boucle.Iteration, repo *git.Repo, files, allow []string) ([]Leak, error) {
	// A remote's other branches do not count, since a tracking ref may be out of
	// date, or be that of another remote than the one that is pushed to.
	remoteTips, err := repo.RemoteTips(ctx)
	if err != nil {
		return nil, err
	}
	bases, err := Bases(ctx, repo, repo.Head, remoteTips)
	if err != nil {
		return nil, err
	}
	s, err := newScanner(ctx, repo, Options{
		Tip:       repo.Head,
		Published: bases,
		Known:     it.Secrets(),
		State:     it.State,
		Allowed:   Allowed(allow, repo, append([]boucle.WorkTree{it.Pending.Tree}, it.WorkTrees...)),
	})
	if err != nil {
		return nil, err
	}
	defer s.close()

	committed, err := listTree(ctx, s.repo, repo.Head)
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, file := range files {
		ch, err := s.changeOnDisk(repo.Prefix+file, committed)
		if err != nil {
			return nil, err
		}
		changes = append(changes, ch)
	}
	leaks, err := s.reviewChanges(ctx, changes, nil)
	if err != nil {
		return nil, err
	}
	for i, leak := range leaks {
		leaks[i].File = strings.TrimPrefix(leak.File, repo.Prefix)
		for j, oldName := range leak.OldNames {
			leak.OldNames[j] = strings.TrimPrefix(oldName, repo.Prefix)
		}
	}
	return leaks, nil
}

// changeOnDisk reads a file of the work tree, and returns how it differs from the committed ones.
func (s *scanner) changeOnDisk(file string, committed map[string]version) (change, error) {
	ch := change{file: file, before: []version{committed[file]}}
	for _, allowed := range slices.Compact([]bool{false, s.Allowed(file)}) {
		sum, err := summarizeFile(filepath.Join(s.checkout.Top, file), s.Known, allowed)
		if isRemoved(err) {
			return ch, nil
		}
		if err != nil {
			return change{}, err
		}
		s.summaries[source{object: onDisk, file: file, allowed: allowed}] = sum
	}
	ch.after = version{object: onDisk}
	return ch, nil
}

func summarizeFile(path string, known []string, allowed bool) (summary, error) {
	var sum summary
	err := readFile(path, func(content io.Reader) error {
		var err error
		sum, err = summarize(content, path, known, allowed)
		return err
	})
	return sum, err
}

// readFile calls use with what git would store for path: a file's content, or a
// link's target. Anything else is to git as if it did not exist.
func readFile(path string, use func(io.Reader) error) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return use(strings.NewReader(target))
	}
	if !info.Mode().IsRegular() {
		return fs.ErrNotExist
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// isRemoved reports whether err says that a file is gone, or that its folder has become a file.
func isRemoved(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
