package commitscan

import (
	"context"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// submoduleMode is the mode of an entry that names another repository's commit.
const submoduleMode = "160000"

// onDisk stands in for the object of a file that is not yet committed.
const onDisk = "on disk"

// A version is a file's entry in a tree. The zero value is that of no file.
type version struct{ mode, object string }

func newVersion(mode, object string) version {
	if strings.Trim(mode, "0") == "" {
		return version{}
	}
	return version{mode: mode, object: object}
}

func (v version) exists() bool { return v != version{} }

func (v version) hasContent() bool { return v.exists() && v.mode != submoduleMode }

// A change is what a commit does to one file, which is relative to the top of
// the repository. A merge has changes only where it differs from every parent.
type change struct {
	file string
	// before has the file's version in each parent.
	before []version
	after  version
}

// A commit is one that is about to be made, or to be pushed. The first has no id.
type commit struct {
	id      string
	parents []string
	changes []change
}

// rawDiff holds the options with which git prints what [parseCommits] reads.
var rawDiff = []string{"--raw", "-r", "-c", "-z", "--root", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}

// logCommits returns the commits that git log selects with the given input and options.
func logCommits(ctx context.Context, repo *git.Repo, revisions string, options ...string) ([]commit, error) {
	args := slices.Concat([]string{"log", "--format=%H %P", "--stdin"}, rawDiff, options)
	out, err := repo.Feed(ctx, revisions, args...)
	if err != nil {
		return nil, err
	}
	return parseCommits(out), nil
}

// diffCommit returns the changes of a commit as they would be if it had the given parents.
func diffCommit(ctx context.Context, repo *git.Repo, id string, parents []string) ([]change, error) {
	input := strings.Join(append([]string{id}, parents...), " ") + "\n"
	out, err := repo.Feed(ctx, input, append([]string{"diff-tree", "--stdin"}, rawDiff...)...)
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, c := range parseCommits(out) {
		changes = append(changes, c.changes...)
	}
	return changes, nil
}

// parseCommits reads NUL-terminated fields. A commit has one with its id and its
// parents. Each of its changes has one that starts with a colon, and one with the file.
func parseCommits(out string) []commit {
	var commits []commit
	fields := strings.Split(out, "\x00")
	for i := 0; i < len(fields)-1; i++ {
		field := strings.TrimSpace(fields[i])
		switch {
		case strings.HasPrefix(field, ":"):
			i++
			last := &commits[len(commits)-1]
			last.changes = append(last.changes, parseChange(field, fields[i]))
		case field != "":
			ids := strings.Fields(field)
			commits = append(commits, commit{id: ids[0], parents: ids[1:]})
		}
	}
	return commits
}

// parseChange reads the modes and then the objects of a file, each first in the
// parents and last in the commit. A letter for the kind of change follows them.
func parseChange(entry, file string) change {
	words := strings.Fields(strings.TrimLeft(entry, ":"))
	count := len(words) / 2
	var versions []version
	for i := range count {
		versions = append(versions, newVersion(words[i], words[count+i]))
	}
	return change{file: file, before: versions[:count-1], after: versions[count-1]}
}

// listTree returns the files of a commit, or none if id is "".
func listTree(ctx context.Context, repo *git.Repo, id string) (map[string]version, error) {
	files := map[string]version{}
	if id == "" {
		return files, nil
	}
	entries, err := repo.Names(ctx, "ls-tree", "-r", "-z", "--full-tree", id)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		about, file, _ := strings.Cut(entry, "\t")
		words := strings.Fields(about) // the mode, the kind and the object
		files[file] = newVersion(words[0], words[2])
	}
	return files, nil
}

// Bases returns the newest commits in the history of tip that are also in that of
// a published one. They are what the unpushed commits build on.
func Bases(ctx context.Context, repo *git.Repo, tip string, published []string) ([]string, error) {
	if tip == "" {
		return nil, nil
	}
	out, err := repo.Feed(ctx, git.Range(tip, published), "rev-list", "--boundary", "--stdin")
	if err != nil {
		return nil, err
	}
	if out == "" {
		return []string{tip}, nil
	}
	var bases []string
	for line := range strings.FieldsSeq(out) {
		if base, isBase := strings.CutPrefix(line, "-"); isBase {
			bases = append(bases, base)
		}
	}
	return bases, nil
}
