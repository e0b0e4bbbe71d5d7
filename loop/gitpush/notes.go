package gitpush

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitremote"
)

// The pusher remembers its remotes in refs, which keep their commits from git's
// clean-up, move with the checkout, and hold for every agent that works there.
const (
	// seenRefs has ENDPOINT/BRANCH: the tip that a branch had when the pusher last looked.
	seenRefs = "refs/boucle-remote/seen/"
	// removedRefs has BRANCH/COMMIT/old, new and recent for each [removal].
	removedRefs = "refs/boucle-remote/removed/"
	// replacedRefs has ENDPOINT/BRANCH: a tip of the work branch that Rejoin has
	// rebuilt, and that the next push may therefore replace.
	replacedRefs = "refs/boucle-remote/replaced/"
	// goneRefs has BRANCH: the last tip of a branch that Rejoin has allowed the next
	// push to create again. It may yet turn out to have been renamed.
	goneRefs = "refs/boucle-remote/gone/"
)

// maxReflog is how many of a ref's earlier values are looked at.
const maxReflog = 1000

// trackingRefs is the folder of refs in which the remote's branches are noted
// under the pusher's name, for people and for the other parts.
func (p Pusher) trackingRefs() string { return git.TrackingRefs + gitremote.RefName(p.name()) + "/" }

func (p Pusher) trackingRef(branch string) string {
	return p.trackingRefs() + gitremote.RefName(branch)
}

func (s *session) seenRef(branch string) string {
	return seenRefs + s.endpoint.id + "/" + gitremote.RefName(branch)
}

func (s *session) replacedRef() string {
	return replacedRefs + s.endpoint.id + "/" + gitremote.RefName(s.workBranch())
}

// gitsOwnRefs returns the refs in which git fetch and git push note a branch.
func (s *session) gitsOwnRefs(branch string) []string {
	var refs []string
	for _, name := range s.endpoint.names {
		refs = append(refs, "refs/remotes/"+name+"/"+branch)
	}
	return refs
}

// readNotes sets s.notes.
func (s *session) readNotes(ctx context.Context) error {
	args := slices.Concat(
		[]string{"for-each-ref", "--format=%(refname) %(objectname)"},
		[]string{seenRefs, removedRefs, replacedRefs, goneRefs, s.trackingRefs()},
		s.gitsOwnRefs(s.Branch), s.gitsOwnRefs(s.workBranch()))
	out, err := s.repo.Run(ctx, args...)
	if err != nil {
		return err
	}
	s.notes = map[string]string{}
	for line := range strings.Lines(out) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.notes[ref] = commit
	}
	return nil
}

// notesUnder returns the notes in a folder of refs, by the rest of their names.
func (s *session) notesUnder(folder string) map[string]string {
	found := map[string]string{}
	for ref, commit := range s.notes {
		if name, ok := strings.CutPrefix(ref, folder); ok && commit != "" {
			found[name] = commit
		}
	}
	return found
}

// note sets refs to commits. An empty commit deletes its ref.
func (s *session) note(ctx context.Context, commits map[string]string) error {
	var input strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(commits)) {
		switch commit := commits[ref]; commit {
		case s.notes[ref]:
		case "":
			fmt.Fprintf(&input, "delete %s\n", ref)
		default:
			fmt.Fprintf(&input, "update %s %s\n", ref, commit)
		}
	}
	if input.Len() == 0 {
		return nil
	}
	if _, err := s.repo.Feed(ctx, input.String(), "update-ref", "--stdin"); err != nil {
		return err
	}
	maps.Copy(s.notes, commits)
	return nil
}

// track notes in the repository that the remote's branch is at commit.
func (s *session) track(ctx context.Context, branch, commit string) error {
	if commit == "" {
		return nil
	}
	return s.note(ctx, map[string]string{s.trackingRef(branch): commit, s.seenRef(branch): commit})
}

// valuesOf returns the commits that one of git's own refs has, and has had. It
// reads the reflog's file, since git does not list the value before the first
// entry, which after a clone is the only trace of what was cloned.
func (s *session) valuesOf(ref string) []string {
	if s.notes[ref] == "" {
		return nil
	}
	values := []string{s.notes[ref]}
	log, _ := os.ReadFile(filepath.Join(s.repo.CommonDir, "logs", ref)) // a ref need not have a reflog
	entries := slices.Collect(strings.Lines(string(log)))
	for _, entry := range entries[max(0, len(entries)-maxReflog):] {
		before, rest, _ := strings.Cut(entry, " ")
		after, _, _ := strings.Cut(rest, " ")
		for _, commit := range []string{before, after} {
			isCommit := len(commit) == len(values[0]) && strings.Trim(commit, "0123456789abcdef") == ""
			if isCommit && strings.Trim(commit, "0") != "" {
				values = append(values, commit)
			}
		}
	}
	return values
}
