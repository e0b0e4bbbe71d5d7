package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// spareIndex is the file, in GitDir, in which a commit is put together when the
// real index holds more than it should.
const spareIndex = "boucle-index"

// Stage puts paths in the index. Unlike git add, it takes names literally and
// minds no ignore rule. It returns git's error for each path that git refuses,
// and fails only if git refuses even an empty list.
func (r *Repo) Stage(ctx context.Context, paths []string) (map[string]error, error) {
	stageErr := r.stage(ctx, paths)
	if stageErr == nil {
		return nil, nil
	}
	if _, err := r.Run(ctx, "update-index", "--force-write-index"); err != nil {
		return nil, stageErr
	}
	refused := map[string]error{}
	r.stageInHalves(ctx, paths, stageErr, refused)
	if len(refused) > maxRefused {
		return nil, stageErr
	}
	return refused, nil
}

// maxRefused is how many refused paths are looked for. With more than that, the
// trouble is not with the files.
const maxRefused = 50

// stageInHalves stages what it can of paths, which have failed together with err.
func (r *Repo) stageInHalves(ctx context.Context, paths []string, err error, refused map[string]error) {
	if len(paths) == 1 {
		refused[paths[0]] = err
		return
	}
	middle := len(paths) / 2
	for _, half := range [][]string{paths[:middle], paths[middle:]} {
		if len(refused) > maxRefused {
			return
		}
		if err := r.stage(ctx, half); err != nil {
			r.stageInHalves(ctx, half, err, refused)
		}
	}
}

func (r *Repo) stage(ctx context.Context, paths []string) error {
	_, err := r.Feed(ctx, nulTerminated(paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// Unstage makes the index have paths as commit has them. It changes no file.
func (r *Repo) Unstage(ctx context.Context, commit string, paths []string) error {
	var pathspec []string
	for _, path := range paths {
		pathspec = append(pathspec, ":(literal)"+path)
	}
	_, err := r.Feed(ctx, nulTerminated(pathspec),
		"reset", "-q", commit, "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// Commit commits paths, which are among those in s and have been staged. It
// returns the new commit, or "" if they turn out not to differ from HEAD.
// Whatever else is staged stays so. The receiver has to come from [Open].
func (r *Repo) Commit(ctx context.Context, s Status, paths []string, message string) (string, error) {
	committer := r
	indexMayHoldMore := r.Prefix != "" || s.hasStagedBeside(paths)
	if indexMayHoldMore {
		spare, err := r.withSpareIndex(ctx, s.Head)
		if err != nil {
			return "", err
		}
		defer os.Remove(r.spareIndexFile())
		if err := spare.stage(ctx, paths); err != nil {
			return "", err
		}
		committer = spare
	}

	var args []string
	// Asking whether to repack at one commit in 16 is enough.
	if !strings.HasPrefix(s.Head, "0") {
		args = append(args, "-c", "maintenance.auto=false")
	}
	args = append(args, "-c", "core.abbrev=no", "commit", "--no-verify", "--cleanup=whitespace", "-m", message)
	out, err := committer.Run(ctx, args...)
	if ExitCode(err) == 1 && saysNothingChanged(out) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return commitInSummary(out), nil
}

// hasStagedBeside reports whether the index has a change that is not among paths.
func (s Status) hasStagedBeside(paths []string) bool {
	paths = slices.Sorted(slices.Values(paths))
	return slices.ContainsFunc(s.staged, func(path string) bool {
		_, isWanted := slices.BinarySearch(paths, path)
		return !isWanted
	})
}

func (r *Repo) spareIndexFile() string { return filepath.Join(r.GitDir, spareIndex) }

// withSpareIndex returns r with an index of its own, which holds the commit head.
// That is "" on an unborn branch.
func (r *Repo) withSpareIndex(ctx context.Context, head string) (*Repo, error) {
	file := r.spareIndexFile()
	if err := os.RemoveAll(file); err != nil {
		return nil, err
	}
	if head != "" {
		// With --reset, git keeps what the real index knows of unchanged files.
		if _, err := r.Run(ctx, "read-tree", "--reset", "--index-output="+file, head); err != nil {
			return nil, err
		}
	}
	spare := *r
	spare.Env = append(slices.Clone(r.Env), "GIT_INDEX_FILE="+file)
	return &spare, nil
}

// A Copy is a file's content, kept somewhere else.
type Copy struct {
	// Path is where the file was, relative to Dir.
	Path string
	// Source is the file that has the content. For a link, that is its target.
	Source string
	// Mode is the file's mode.
	Mode fs.FileMode
}

// An Entry is a file as git stores it.
type Entry struct {
	Mode string `json:"mode"`
	Blob string `json:"blob"`
}

// StoreCopies writes the copies to git's objects, and returns their entries by path.
func (r *Repo) StoreCopies(ctx context.Context, copies []Copy) (map[string]Entry, error) {
	var sources []string
	for _, c := range copies {
		sources = append(sources, c.Source)
	}
	out, err := r.Feed(ctx, strings.Join(sources, "\n")+"\n", "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	entries := map[string]Entry{}
	for i, blob := range strings.Fields(out) {
		entries[copies[i].Path] = Entry{Mode: treeMode(copies[i].Mode), Blob: blob}
	}
	return entries, nil
}

// CommitEntries returns a commit that is head with the given files in it. It
// changes no branch, no file and not the index. Head is "" on an unborn branch.
func (r *Repo) CommitEntries(
	ctx context.Context, head string, entries map[string]Entry, message string,
) (string, error) {
	spare, err := r.withSpareIndex(ctx, head)
	if err != nil {
		return "", err
	}
	defer os.Remove(r.spareIndexFile())

	var lines []string
	for path, entry := range entries {
		lines = append(lines, entry.Mode+" "+entry.Blob+"\t"+r.Prefix+path)
	}
	_, err = spare.Feed(ctx, nulTerminated(lines), "update-index", "--replace", "-z", "--index-info")
	if err != nil {
		return "", err
	}
	tree, err := spare.Line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if head == "" {
		return r.Line(ctx, "commit-tree", "-m", message, tree)
	}
	return r.Line(ctx, "commit-tree", "-m", message, "-p", head, tree)
}

// treeMode returns a file's mode as git stores it.
func treeMode(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return "120000"
	case mode&0o100 != 0:
		return "100755"
	default:
		return "100644"
	}
}

func saysNothingChanged(commitOutput string) bool {
	return strings.Contains(commitOutput, "nothing ") || strings.Contains(commitOutput, "no changes added")
}

// commitInSummary returns the commit in output such as "[main 1a2b…] Subject".
func commitInSummary(commitOutput string) string {
	brackets, _, _ := strings.Cut(commitOutput, "] ")
	return brackets[strings.LastIndexByte(brackets, ' ')+1:]
}

// Exclude makes git ignore paths, which are relative to Dir, in this clone.
func (r *Repo) Exclude(paths ...string) error {
	file := filepath.Join(r.CommonDir, "info", "exclude")
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	// Each new line starts with a line break, since the file may not end in one.
	added := ""
	for _, path := range paths {
		line := "\n/" + escaper.Replace(r.Prefix+path)
		if !strings.Contains(string(old), line+"\n") {
			added += line
		}
	}
	if added == "" {
		return nil
	}
	return appendToFile(file, added+"\n")
}

func appendToFile(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteString(text); err != nil {
		return err
	}
	return f.Close()
}
