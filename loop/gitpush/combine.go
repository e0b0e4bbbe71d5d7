package gitpush

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// absentMode is the mode that git gives to a file that is not there.
const absentMode = "000000"

// A version is one state of a file in a tree.
type version struct{ mode, id string }

func (v version) exists() bool    { return v.mode != "" && v.mode != absentMode }
func (v version) isRegular() bool { return strings.HasPrefix(v.mode, "100") }

// A change is what became of one file between two trees.
type change struct{ before, after version }

// changes returns the files that differ between two commits or trees.
func (s *session) changes(ctx context.Context, from, to string) (map[string]change, error) {
	all, err := s.diffTree(ctx, "", from, to)
	if err != nil {
		return nil, err
	}
	changes := map[string]change{}
	for file, list := range all {
		changes[file] = list[0]
	}
	return changes, nil
}

// changesIn returns what those of commits that are no merges do to each file.
func (s *session) changesIn(ctx context.Context, commits set) (map[string][]change, error) {
	input := strings.Join(slices.Collect(maps.Keys(commits)), "\n") + "\n"
	return s.diffTree(ctx, input, "--stdin", "--root", "--no-commit-id")
}

func (s *session) diffTree(ctx context.Context, input string, args ...string) (map[string][]change, error) {
	command := []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}
	out, err := s.atTop().Feed(ctx, input, append(command, args...)...)
	if err != nil {
		return nil, err
	}
	changes := map[string][]change{}
	for pair := range slices.Chunk(strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), 2) {
		var c change
		_, err := fmt.Sscanf(pair[0], ":%s %s %s %s", &c.before.mode, &c.after.mode, &c.before.id, &c.after.id)
		if err != nil || len(pair) != 2 {
			return nil, fmt.Errorf("git diff-tree printed %q", pair)
		}
		changes[pair[1]] = append(changes[pair[1]], c)
	}
	return changes, nil
}

// A policy says what [session.combine] does where the two sides disagree.
type policy int

const (
	// winLines gives the winner the lines that conflict, and merges the rest of the file.
	winLines policy = iota
	// winFiles gives the winner the whole of a file that has a conflict.
	winFiles
	// winEdits is like winFiles, but lines that the other side has only added to the
	// end of a file are no conflict. They go at the end of the winner's.
	winEdits
	// winRemovals is like winEdits, and also gives the winner each file into which
	// the other side has moved or copied something that the winner removed.
	winRemovals
)

// combine merges two commits or trees that both started from base. It returns the
// tree, and the files in which it left out changes of other's.
//
// Unlike git merge, it takes any base, always gets through and needs no checkout.
// No attribute, driver or guess at a rename has a say, so none can keep a line
// that the winner removed.
func (s *session) combine(ctx context.Context, base, winner, other string, how policy) (string, []string, error) {
	won, err := s.changes(ctx, base, winner)
	if err != nil {
		return "", nil, err
	}
	offered, err := s.changes(ctx, base, other)
	if err != nil {
		return "", nil, err
	}
	isInTheWay := obstacles(won)
	taken := map[string]change{}
	var conflicts []string
	for file, theirs := range offered {
		ours, bothChanged := won[file]
		switch {
		case bothChanged && ours.after == theirs.after:
		case bothChanged:
			merged, clean, err := s.mergeFile(ctx, ours.before, ours.after, theirs.after, how)
			if err != nil {
				return "", nil, err
			}
			if !clean {
				conflicts = append(conflicts, file)
				continue
			}
			taken[file] = change{before: ours.after, after: merged}
		case theirs.after.exists() && isInTheWay(file):
			conflicts = append(conflicts, file)
		default:
			taken[file] = theirs
		}
	}
	if how == winRemovals {
		carriers, err := s.carriers(ctx, won, offered, taken)
		if err != nil {
			return "", nil, err
		}
		maps.DeleteFunc(taken, func(file string, _ change) bool { return slices.Contains(carriers, file) })
		conflicts = append(conflicts, carriers...)
	}
	slices.Sort(conflicts)
	tree, err := s.writeTree(ctx, winner, taken)
	return tree, conflicts, err
}

// obstacles returns a function that reports whether changes have put a folder
// where a file would go, or a file where one of its folders would.
func obstacles(changes map[string]change) func(file string) bool {
	folders := set{}
	for file, c := range changes {
		for dir := path.Dir(file); c.after.exists() && dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if changes[dir].after.exists() {
				return true
			}
		}
		return folders[file]
	}
}

// mergeFile merges two versions of a file, and reports whether it could.
func (s *session) mergeFile(ctx context.Context, base, winner, other version, how policy) (version, bool, error) {
	if !winner.isRegular() || !other.isRegular() {
		return version{}, false, nil
	}
	merged := winner
	if winner.mode == base.mode {
		merged.mode = other.mode
	}
	var texts [3]string
	for i, v := range []version{base, winner, other} {
		content, err := s.content(ctx, v)
		if err != nil {
			return version{}, false, err
		}
		texts[i] = content
	}
	text, clean, err := s.mergeText(ctx, texts[0], texts[1], texts[2], how)
	if err != nil || !clean {
		return version{}, false, err
	}
	id, err := s.repo.Feed(ctx, text, "hash-object", "-w", "--no-filters", "--stdin")
	merged.id = strings.TrimSpace(id)
	return merged, true, err
}

func (s *session) mergeText(ctx context.Context, base, winner, other string, how policy) (string, bool, error) {
	scratch, err := s.scratch("merge-file")
	if err != nil {
		return "", false, err
	}
	for name, content := range map[string]string{"base": base, "winner": winner, "other": other} {
		if err := os.WriteFile(filepath.Join(scratch.Dir, name), []byte(content), 0o600); err != nil {
			return "", false, err
		}
	}
	args := []string{"merge-file", "-q", "--stdout"}
	if how == winLines {
		args = append(args, "--ours")
	}
	merged, err := scratch.Run(ctx, append(args, "winner", "base", "other")...)
	if git.ExitCode(err) <= 0 {
		return merged, err == nil, err
	}
	// There are conflicts, or the file is not text.
	appended, onlyAppends := strings.CutPrefix(other, base)
	keepsAppended := how == winEdits || how == winRemovals
	if keepsAppended && onlyAppends && base != "" && isWholeLines(base) && isWholeLines(winner) {
		return winner + appended, true, nil
	}
	return "", false, nil
}

// isWholeLines reports whether content is text to which lines can be added.
func isWholeLines(content string) bool {
	return content == "" || strings.HasSuffix(content, "\n") && !strings.Contains(content, "\x00")
}

// content returns what a regular file holds, and "" for anything else.
func (s *session) content(ctx context.Context, v version) (string, error) {
	if !v.isRegular() {
		return "", nil
	}
	return s.repo.Run(ctx, "cat-file", "blob", v.id)
}

// writeTree returns the tree of start with changes made to it.
func (s *session) writeTree(ctx context.Context, start string, changes map[string]change) (string, error) {
	scratch, err := s.scratch("index")
	if err != nil {
		return "", err
	}
	if _, err := scratch.Run(ctx, "read-tree", start); err != nil {
		return "", err
	}
	// The deletions come first, since they may make room for the rest.
	var deleted, written strings.Builder
	for file, c := range changes {
		list := &written
		if !c.after.exists() {
			list = &deleted
		}
		fmt.Fprintf(list, "%s %s\t%s\x00", c.after.mode, c.after.id, file)
	}
	input := deleted.String() + written.String()
	if _, err := scratch.Feed(ctx, input, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return scratch.Line(ctx, "write-tree", "--missing-ok") // a partial clone lacks some files
}

// join returns a commit that holds both. Where they conflict, winner wins.
func (s *session) join(ctx context.Context, winner, other, message string) (string, error) {
	holdsOther, err := s.repo.Contains(ctx, winner, other)
	if err != nil || holdsOther {
		return winner, err
	}
	fork, err := s.forkPoint(ctx, winner, other)
	if err != nil || fork == winner {
		return other, err
	}
	tree, _, err := s.combine(ctx, fork, winner, other, winLines)
	if err != nil {
		return "", err
	}
	return s.repo.Line(ctx, "commit-tree", "-p", winner, "-p", other, "-m", message, tree)
}
