package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// absentMode is the mode that git gives to a file that is not there.
const absentMode = "000000"

// A Version is one state of a file in a tree.
type Version struct{ mode, id string }

// Exists reports whether there is such a file.
func (v Version) Exists() bool { return v.mode != "" && v.mode != absentMode }

func (v Version) isRegular() bool { return strings.HasPrefix(v.mode, "100") }

// A Change is what became of one file between two trees.
type Change struct{ Before, After Version }

// Changes returns the files that differ between two commits or trees, by their paths
// from the top of the repository.
func (m Merger) Changes(ctx context.Context, from, to string) (map[string]Change, error) {
	all, err := m.diffTree(ctx, "", from, to)
	if err != nil {
		return nil, err
	}
	changes := map[string]Change{}
	for file, list := range all {
		changes[file] = list[0]
	}
	return changes, nil
}

// ChangesIn returns what those of commits that are no merges do to each file.
func (m Merger) ChangesIn(ctx context.Context, commits []string) (map[string][]Change, error) {
	return m.diffTree(ctx, strings.Join(commits, "\n")+"\n", "--stdin", "--root", "--no-commit-id")
}

func (m Merger) diffTree(ctx context.Context, input string, args ...string) (map[string][]Change, error) {
	command := []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}
	out, err := m.Repo.AtTop().Feed(ctx, input, append(command, args...)...)
	if err != nil {
		return nil, err
	}
	changes := map[string][]Change{}
	for pair := range slices.Chunk(strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), 2) {
		var c Change
		_, err := fmt.Sscanf(pair[0], ":%s %s %s %s", &c.Before.mode, &c.After.mode, &c.Before.id, &c.After.id)
		if err != nil || len(pair) != 2 {
			return nil, fmt.Errorf("git diff-tree printed %q", pair)
		}
		changes[pair[1]] = append(changes[pair[1]], c)
	}
	return changes, nil
}

// Content returns what a regular file holds, and "" for anything else.
func (m Merger) Content(ctx context.Context, v Version) (string, error) {
	if !v.isRegular() {
		return "", nil
	}
	return m.Repo.Run(ctx, "cat-file", "blob", v.id)
}

// WriteTree returns the tree of start with changes made to it.
func (m Merger) WriteTree(ctx context.Context, start string, changes map[string]Change) (string, error) {
	scratch, err := m.scratch("index")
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
		if !c.After.Exists() {
			list = &deleted
		}
		fmt.Fprintf(list, "%s %s\t%s\x00", c.After.mode, c.After.id, file)
	}
	input := deleted.String() + written.String()
	if _, err := scratch.Feed(ctx, input, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return scratch.Line(ctx, "write-tree", "--missing-ok") // a partial clone lacks some files
}
