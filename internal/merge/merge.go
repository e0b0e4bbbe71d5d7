// Package merge merges git trees without a checkout. It changes no ref and no file
// of the repository, and only adds objects to it.
package merge

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// A Merger works in one repository.
type Merger struct {
	// Repo has to come from [git.Open].
	Repo *git.Repo
	// TempDir is a folder for the Merger alone, which its caller removes.
	TempDir string
	// Withhold, if set, names further files that [Merger.Combine] gives to the winner as conflicts.
	// It is given the changes of both sides, and those that would be made to the winner's tree.
	Withhold func(ctx context.Context, won, offered, taken map[string]Change) ([]string, error)
}

func (m Merger) scratch(name string) (*git.Repo, error) {
	return m.Repo.Scratch(filepath.Join(m.TempDir, name))
}

// A Resolution says what becomes of a file in which the two sides disagree.
type Resolution int

const (
	// WinLines gives the winner the lines that conflict, and merges the rest of the file.
	WinLines Resolution = iota
	// WinFiles gives the winner the whole file.
	WinFiles
	// WinEdits is like WinFiles, but lines that the other side has only added to the
	// end of a file are no conflict. They go at the end of the winner's.
	WinEdits
)

// Combine merges two commits or trees that both started from base. It returns the
// tree, and the files in which it left out changes of other's.
//
// Unlike git merge, it takes any base, always gets through and needs no checkout.
// No attribute, driver or guess at a rename has a say, so none can keep a line
// that the winner removed.
func (m Merger) Combine(ctx context.Context, base, winner, other string, how Resolution) (string, []string, error) {
	won, err := m.Changes(ctx, base, winner)
	if err != nil {
		return "", nil, err
	}
	offered, err := m.Changes(ctx, base, other)
	if err != nil {
		return "", nil, err
	}
	taken, conflicts, err := m.take(ctx, won, offered, how)
	if err != nil {
		return "", nil, err
	}
	if m.Withhold != nil {
		withheld, err := m.Withhold(ctx, won, offered, taken)
		if err != nil {
			return "", nil, err
		}
		for _, file := range withheld {
			delete(taken, file)
		}
		conflicts = append(conflicts, withheld...)
	}
	slices.Sort(conflicts)
	tree, err := m.WriteTree(ctx, winner, taken)
	return tree, conflicts, err
}

// take returns the changes that bring the offered ones into the winner's tree, and the
// files for which that cannot be done.
func (m Merger) take(
	ctx context.Context, won, offered map[string]Change, how Resolution,
) (taken map[string]Change, conflicts []string, err error) {
	isInTheWay := obstacles(won)
	taken = map[string]Change{}
	for file, theirs := range offered {
		ours, bothChanged := won[file]
		switch {
		case bothChanged && ours.After == theirs.After:
		case bothChanged:
			merged, clean, err := m.mergeFile(ctx, ours.Before, ours.After, theirs.After, how)
			if err != nil {
				return nil, nil, err
			}
			if !clean {
				conflicts = append(conflicts, file)
				continue
			}
			taken[file] = Change{Before: ours.After, After: merged}
		case theirs.After.Exists() && isInTheWay(file):
			conflicts = append(conflicts, file)
		default:
			taken[file] = theirs
		}
	}
	return taken, conflicts, nil
}

// obstacles returns a function that reports whether changes have put a folder
// where a file would go, or a file where one of its folders would.
func obstacles(changes map[string]Change) func(file string) bool {
	folders := map[string]bool{}
	for file, c := range changes {
		for dir := path.Dir(file); c.After.Exists() && dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if changes[dir].After.Exists() {
				return true
			}
		}
		return folders[file]
	}
}

// mergeFile merges two versions of a file, and reports whether it could.
func (m Merger) mergeFile(ctx context.Context, base, winner, other Version, how Resolution) (Version, bool, error) {
	if !winner.isRegular() || !other.isRegular() {
		return Version{}, false, nil
	}
	merged := winner
	if winner.mode == base.mode {
		merged.mode = other.mode
	}
	var texts [3]string
	for i, v := range []Version{base, winner, other} {
		content, err := m.Content(ctx, v)
		if err != nil {
			return Version{}, false, err
		}
		texts[i] = content
	}
	text, clean, err := m.mergeText(ctx, texts[0], texts[1], texts[2], how)
	if err != nil || !clean {
		return Version{}, false, err
	}
	id, err := m.Repo.Feed(ctx, text, "hash-object", "-w", "--no-filters", "--stdin")
	merged.id = strings.TrimSpace(id)
	return merged, true, err
}

func (m Merger) mergeText(ctx context.Context, base, winner, other string, how Resolution) (string, bool, error) {
	scratch, err := m.scratch("merge-file")
	if err != nil {
		return "", false, err
	}
	for name, content := range map[string]string{"base": base, "winner": winner, "other": other} {
		if err := os.WriteFile(filepath.Join(scratch.Dir, name), []byte(content), 0o600); err != nil {
			return "", false, err
		}
	}
	args := []string{"merge-file", "-q", "--stdout"}
	if how == WinLines {
		args = append(args, "--ours")
	}
	merged, err := scratch.Run(ctx, append(args, "winner", "base", "other")...)
	if git.ExitCode(err) <= 0 {
		return merged, err == nil, err
	}
	// There are conflicts, or the file is not text.
	appended, onlyAppends := strings.CutPrefix(other, base)
	if how == WinEdits && onlyAppends && base != "" && isWholeLines(base) && isWholeLines(winner) {
		return winner + appended, true, nil
	}
	return "", false, nil
}

// isWholeLines reports whether content is text to which lines can be added.
func isWholeLines(content string) bool {
	return content == "" || strings.HasSuffix(content, "\n") && !strings.Contains(content, "\x00")
}
