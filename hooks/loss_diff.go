package hooks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
)

// What makes the deletion of goals, entries or notes more than housekeeping.
const (
	manyFiles = 3
	longText  = 4096 // bytes
)

// loggedPaths is how many paths of a change the log keeps. A killed run's list of
// that length may have been cut.
const loggedPaths = 100

// An edit is one file's part in a change.
type edit struct {
	path string
	role role
	// before and after name the file's contents in git, or are "" for no file.
	before, after string
}

// examine returns the problem for what was lost in change. It is zero if nothing was.
func (h *Loss) examine(ctx context.Context, it *boucle.Iteration, change boucle.Change) (boucle.Problem, error) {
	i := slices.IndexFunc(it.WorkTrees, func(tree boucle.WorkTree) bool { return tree.Name == change.Tree })
	if i < 0 || change.Base == "" || change.Commit == "" {
		return boucle.Problem{}, nil
	}
	repo := &git.Repo{Dir: it.WorkTrees[i].Dir}
	watched := h.watchList(it.Dir)
	roleOf := func(path string) role { return watched.roleOf(filepath.Join(repo.Dir, path)) }
	mayBeLost := func(path string) bool {
		r := roleOf(path)
		return r != unwatched && r != anAttachment && !h.keptItsSize(it, filepath.Join(repo.Dir, path))
	}
	if len(change.Paths) != loggedPaths && !slices.ContainsFunc(change.Paths, mayBeLost) {
		return boucle.Problem{}, nil
	}

	edits, err := listEdits(ctx, repo, change, roleOf)
	if err != nil {
		return boucle.Problem{}, err
	}
	lost, err := findLosses(ctx, repo, edits)
	if err != nil || len(lost) == 0 {
		return boucle.Problem{}, err
	}
	left, err := countLeft(ctx, repo, change, roleOf, lost)
	if err != nil {
		return boucle.Problem{}, err
	}
	lost = beyondHousekeeping(lost, left)
	if len(lost) == 0 {
		return boucle.Problem{}, nil
	}
	return lossProblem(it, repo.Dir, change, append(lost, deletedAttachments(edits)...))
}

// countLeft returns how many files of each role the change has left whole.
func countLeft(
	ctx context.Context, repo *git.Repo, change boucle.Change, roleOf func(string) role, lost []loss,
) (map[role]int, error) {
	paths, err := repo.Names(ctx, "ls-tree", "-r", "-z", "--name-only", change.Commit)
	if err != nil {
		return nil, err
	}
	left := map[role]int{}
	for _, path := range paths {
		left[roleOf(path)]++
	}
	for _, l := range lost {
		if l.after != "" {
			left[l.role]--
		}
	}
	return left, nil
}

// beyondHousekeeping returns the losses that a person should hear of. Goals and
// memory are judged apart, so that restoring one does not bring back a finished goal.
func beyondHousekeeping(lost []loss, left map[role]int) []loss {
	count := map[role]int{}
	for _, l := range lost {
		count[l.role]++
	}
	goalsAreLost := count[aGoal] >= manyFiles || count[aGoal] > left[aGoal]
	memoryIsLost := count[theState]+count[aMainFile] > 0 ||
		count[anEntry]+count[aNote] >= manyFiles ||
		count[anEntry] > left[anEntry] ||
		slices.ContainsFunc(lost, func(l loss) bool { return l.role != aGoal && l.sizeBefore >= longText })
	return slices.DeleteFunc(lost, func(l loss) bool {
		if l.role == aGoal {
			return !goalsAreLost
		}
		return !memoryIsLost
	})
}

func deletedAttachments(edits []edit) []loss {
	var deleted []loss
	for _, e := range edits {
		if e.role == anAttachment && e.before != "" && e.after == "" {
			deleted = append(deleted, loss{edit: e})
		}
	}
	return deleted
}

func listEdits(ctx context.Context, repo *git.Repo, change boucle.Change, roleOf func(string) role) ([]edit, error) {
	fields, err := repo.Names(ctx, "diff-tree", "-r", "-z", "--no-renames", "--relative", change.Base, change.Commit)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for pair := range slices.Chunk(fields, 2) {
		var oldMode, newMode, oldName, newName string
		_, err := fmt.Sscanf(pair[0], ":%s %s %s %s", &oldMode, &newMode, &oldName, &newName)
		if err != nil || len(pair) < 2 {
			return nil, fmt.Errorf("git diff-tree printed %q", pair[0])
		}
		edits = append(edits, edit{
			path:   pair[1],
			role:   roleOf(pair[1]),
			before: blobName(oldMode, oldName),
			after:  blobName(newMode, newName),
		})
	}
	return edits, nil
}

// blobName returns "" for no file, and for a submodule.
func blobName(mode, name string) string {
	if mode == "000000" || mode == "160000" {
		return ""
	}
	return name
}

// A loss is a file that is gone, or has too little left.
type loss struct {
	edit
	sizeBefore, sizeAfter int
}

// findLosses returns the watched files that were cut, and whose text went nowhere else.
func findLosses(ctx context.Context, repo *git.Repo, edits []edit) ([]loss, error) {
	written := map[string]bool{}
	for _, e := range edits {
		written[e.after] = true
	}
	atRisk := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool {
		return e.role == unwatched || e.role == anAttachment || e.before == "" || written[e.before]
	})
	contents, err := readContents(ctx, repo, atRisk)
	if err != nil {
		return nil, err
	}
	cut := slices.DeleteFunc(atRisk, func(e edit) bool {
		return !isCut(e.role, len(body(contents[e.before])), len(body(contents[e.after])))
	})
	if len(cut) == 0 {
		return nil, nil
	}

	arrived, err := findArrivals(ctx, repo, edits)
	if err != nil {
		return nil, err
	}
	var lost []loss
	for _, e := range cut {
		before, after := contents[e.before], contents[e.after]
		if !arrived.hold(e, body(before)) {
			lost = append(lost, loss{edit: e, sizeBefore: len(before), sizeAfter: len(after)})
		}
	}
	return lost, nil
}

// arrivals are what a change added to text files.
type arrivals struct {
	pairs pairCount
	// names holds the names of the new files that are not blank, without their folders.
	names map[string]bool
}

func findArrivals(ctx context.Context, repo *git.Repo, edits []edit) (arrivals, error) {
	// A flood of other files is not read whole. The watched ones always are.
	const maxOthers = 1000
	var targets []edit
	others := 0
	for _, e := range edits {
		if e.after == "" || !isText(e.path) || e.role == unwatched && others == maxOthers {
			continue
		}
		if e.role == unwatched {
			others++
		}
		targets = append(targets, e)
	}
	contents, err := readContents(ctx, repo, targets)
	if err != nil {
		return arrivals{}, err
	}
	arrived := arrivals{pairs: pairCount{}, names: map[string]bool{}}
	for _, e := range targets {
		after := body(contents[e.after])
		arrived.pairs.addGain(body(contents[e.before]), after)
		if e.before == "" && after != "" {
			arrived.names[filepath.Base(e.path)] = true
		}
	}
	return arrived, nil
}

// hold reports whether the text that e has cut has arrived elsewhere.
func (a arrivals) hold(e edit, text string) bool {
	// A finished goal is often rewritten on its way to goals/done.
	if e.role == aGoal && e.after == "" && a.names[filepath.Base(e.path)] {
		return true
	}
	return a.pairs.holdsHalfOf(text)
}

// readContents returns both contents of each edit, by their names in git.
func readContents(ctx context.Context, repo *git.Repo, edits []edit) (map[string]string, error) {
	var names []string
	for _, e := range edits {
		names = append(names, e.before, e.after)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	contents := map[string]string{}
	if len(names) == 0 {
		return contents, nil
	}
	out, err := repo.Feed(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cat-file printed %q", header)
		}
		contents[name] = rest[:size]
		out = rest[size+1:]
	}
	return contents, nil
}
