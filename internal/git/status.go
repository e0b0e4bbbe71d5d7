package git

import (
	"context"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/proc"
)

// The kinds of entry in "git status --porcelain=v2", by their first character.
const (
	untrackedEntry = '?'
	ignoredEntry   = '!'
	changedEntry   = '1'
	unmergedEntry  = 'u'
)

// fieldsBeforePath says where the path is in each kind of entry.
var fieldsBeforePath = map[byte]int{untrackedEntry: 1, ignoredEntry: 1, changedEntry: 8, unmergedEntry: 10}

// Status is what differs from HEAD under a Repo's Dir. Its paths are relative
// to Dir, and sorted.
type Status struct {
	// Head is "" on an unborn branch.
	Head string
	// Paths are the files that were added, changed or removed, or have a conflict.
	Paths []string
	// Nested are the repositories inside this one, submodules included, that
	// are new or have changed. Git does not commit what they hold.
	Nested []string
	// Unreadable are the folders that git could not look into.
	Unreadable []string
	// Ignored are the files and folders that an ignore rule matches. Only
	// [Repo.StatusWithIgnored] lists them.
	Ignored []string
	// PartlyStaged has the index's entry for each file of which it holds a version
	// that is neither HEAD's nor the work tree's.
	PartlyStaged map[string]Entry

	// staged are the paths at which the index differs from HEAD.
	staged []string
}

// Status lists the changes.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	return r.status(ctx, "--ignored=no")
}

// StatusWithIgnored is like [Repo.Status], and also lists what is ignored.
func (r *Repo) StatusWithIgnored(ctx context.Context) (Status, error) {
	return r.status(ctx, "--ignored=matching")
}

func (r *Repo) status(ctx context.Context, ignoredOption string) (Status, error) {
	out, warnings, err := r.runWithWarnings(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", ignoredOption, "--no-renames", "--ignore-submodules=none", "--", ".")
	if err != nil {
		return Status{}, err
	}
	s := Status{PartlyStaged: map[string]Entry{}}
	for entry := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		s.add(entry, r.Prefix)
	}
	s.Unreadable = unreadableFolders(warnings, r.Prefix)

	// A file that was taken out of the index but kept is listed twice.
	for _, paths := range []*[]string{&s.Paths, &s.Nested, &s.Unreadable, &s.Ignored, &s.staged} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return s, nil
}

// add takes in one entry of git's output, whose path starts with prefix.
func (s *Status) add(entry, prefix string) {
	if head, ok := strings.CutPrefix(entry, "# branch.oid "); ok && head != "(initial)" {
		s.Head = head
	}
	kind := entry[0]
	skip, namesFile := fieldsBeforePath[kind]
	if !namesFile {
		return
	}
	fields := strings.SplitN(entry, " ", skip+1)
	path, isFolder := strings.CutSuffix(strings.TrimPrefix(fields[skip], prefix), "/")

	switch kind {
	case ignoredEntry:
		s.Ignored = append(s.Ignored, path)
	case untrackedEntry:
		s.addChange(path, isFolder)
	default:
		// The second field has a letter for the index and one for the work tree.
		// The third starts with S for a nested repository.
		if fields[1][0] != '.' {
			s.staged = append(s.staged, path)
		}
		if kind == changedEntry && strings.ContainsAny(fields[1][:1], "AMT") && fields[1][1] != '.' {
			s.PartlyStaged[path] = Entry{Mode: fields[4], Blob: fields[7]}
		}
		wasRemoved := strings.Contains(fields[1], "D")
		s.addChange(path, fields[2][0] == 'S' && !wasRemoved)
	}
}

func (s *Status) addChange(path string, isNested bool) {
	if isNested {
		s.Nested = append(s.Nested, path)
		return
	}
	s.Paths = append(s.Paths, path)
}

// unreadableFolders returns the folders under prefix that git's warnings name.
func unreadableFolders(warnings, prefix string) []string {
	var folders []string
	for line := range strings.Lines(warnings) {
		rest, isWarning := strings.CutPrefix(line, "warning: could not open directory '"+prefix)
		folder, _, isWhole := strings.Cut(rest, "/': ")
		if isWarning && isWhole {
			folders = append(folders, folder)
		}
	}
	return folders
}

// runWithWarnings is like [Repo.Run] for a command that changes nothing, and also
// returns the end of its error output.
func (r *Repo) runWithWarnings(ctx context.Context, args ...string) (out, warnings string, err error) {
	var stdout strings.Builder
	stderr := &proc.Tail{Max: maxStderr}
	cmd := r.Cmd(args...)
	cmd.Stdout = &stdout
	cmd.Stderr = stderr
	if code, err := proc.Run(ctx, cmd); err == nil && code == 0 {
		return stdout.String(), stderr.String(), nil
	}
	// Run words the failure, and gets past it if it can.
	out, err = r.Run(ctx, args...)
	return out, "", err
}

// IsIgnored reports whether an ignore rule matches a path, which need not exist.
func (r *Repo) IsIgnored(ctx context.Context, path string) (bool, error) {
	_, err := r.Run(ctx, "check-ignore", "-q", "--no-index", "--", path)
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}
