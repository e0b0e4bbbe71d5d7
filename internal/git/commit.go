package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The kinds of entry in "git status --porcelain=v2", by their first character.
const (
	untrackedEntry = '?'
	changedEntry   = '1'
	unmergedEntry  = 'u'
)

// fieldsBeforePath says where the path is in each kind of entry.
var fieldsBeforePath = map[byte]int{untrackedEntry: 1, changedEntry: 8, unmergedEntry: 10}

// Status is what differs from HEAD under a Repo's Dir.
type Status struct {
	// Head is "" on an unborn branch.
	Head string
	// Paths are relative to Dir. Repositories nested in it are left out.
	Paths []string
}

// Status lists the changes, and fails if any of them is a conflict.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	entries, err := r.Names(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=dirty", "--", ".")
	if err != nil {
		return Status{}, err
	}
	var s Status
	for _, entry := range entries {
		if head, ok := strings.CutPrefix(entry, "# branch.oid "); ok && head != "(initial)" {
			s.Head = head
		}
		kind := entry[0]
		skip, namesFile := fieldsBeforePath[kind]
		isNestedRepo := strings.HasSuffix(entry, "/")
		if !namesFile || isNestedRepo {
			continue
		}
		fields := strings.SplitN(entry, " ", skip+1)
		path := strings.TrimPrefix(fields[skip], r.Prefix)
		if kind == unmergedEntry {
			file := filepath.Join(r.Dir, path)
			return s, fmt.Errorf("%s has an unresolved conflict: resolve it and run git add", file)
		}
		s.Paths = append(s.Paths, path)
	}
	// A file that was taken out of the index but kept is listed twice.
	slices.Sort(s.Paths)
	s.Paths = slices.Compact(s.Paths)
	return s, nil
}

// Commit commits paths, out of those in s, and returns the new commit, or ""
// if they turn out not to differ from HEAD. Whatever else is staged stays so.
func (r *Repo) Commit(ctx context.Context, s Status, paths []string, message string) (string, error) {
	if err := r.stage(ctx, paths); err != nil {
		return "", err
	}
	var args []string
	// Asking whether to repack at one commit in 16 is enough.
	if !strings.HasPrefix(s.Head, "0") {
		args = append(args, "-c", "maintenance.auto=false")
	}
	args = append(args, "-c", "core.abbrev=no", "commit", "--no-verify", "--cleanup=whitespace", "-m", message)

	pathspec := ""
	indexMayHoldMore := r.Prefix != "" || len(paths) < len(s.Paths)
	if indexMayHoldMore {
		pathspec = pathspecOnly(paths, s.Paths)
		args = append(args, "--only", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	out, err := r.Feed(ctx, pathspec, args...)
	if ExitCode(err) == 1 && saysNothingChanged(out) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return commitInSummary(out), nil
}

// stage puts paths in the index. Unlike git add, it takes names literally and
// minds no ignore rule.
func (r *Repo) stage(ctx context.Context, paths []string) error {
	names := strings.Join(paths, "\x00") + "\x00"
	_, err := r.Feed(ctx, names, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// pathspecOnly returns a NUL-separated pathspec for the whole folder, less the
// changed files that are not wanted.
func pathspecOnly(wanted, changed []string) string {
	wanted = slices.Sorted(slices.Values(wanted))
	pathspec := []string{"."}
	for _, path := range changed {
		if _, isWanted := slices.BinarySearch(wanted, path); !isWanted {
			pathspec = append(pathspec, ":(exclude,literal)"+path)
		}
	}
	return strings.Join(pathspec, "\x00")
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
