package checkout

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// TooShortToTell is the length up to which two people may well write the same
// text, such as "1" or "done".
const TooShortToTell = 4

// StashedPaths lists the files in an entry of the stash, relative to the top.
func StashedPaths(ctx context.Context, repo *git.Repo, stash string) ([]string, error) {
	return repo.AtTop().Names(ctx,
		"stash", "show", "--include-untracked", "--name-only", "--no-renames", "--no-relative", "-z", stash)
}

// IsApplied reports whether a file now holds all the lines that a commit or a stash
// entry adds to it, and that the commit head lacks. Git keeps no other trace of git
// stash apply or git merge --squash. The path is relative to the top.
func IsApplied(ctx context.Context, repo *git.Repo, path, commit, head string) bool {
	wanted := linesAt(ctx, repo, path, commit, untrackedOf(commit))
	known := linesAt(ctx, repo, path, commit+"^1", head)
	_, content := Read(filepath.Join(repo.Top, path))
	return holdsAllNew(linesOf(string(content)), wanted, known)
}

// IsAsIn reports whether a file is as a commit or a stash entry has it. The path is
// relative to the top.
func IsAsIn(ctx context.Context, repo *git.Repo, path, commit string) bool {
	file, content := Read(filepath.Join(repo.Top, path))
	if commit == "" {
		return !file.Exists()
	}
	for _, place := range []string{commit, untrackedOf(commit)} {
		if stored, err := repo.Run(ctx, "cat-file", "--filters", place+":"+path); err == nil {
			return file.Hash != "" && stored == string(content)
		}
	}
	return !file.Exists()
}

// untrackedOf names the commit in which a stash entry has the files that were untracked.
func untrackedOf(stash string) string { return stash + "^3" }

// StashOrigin returns the committer's address of a stash entry, and the branch that it was made on.
func StashOrigin(ctx context.Context, repo *git.Repo, stash string) (committer, branch string, err error) {
	line, err := repo.Line(ctx, "log", "-1", "--no-show-signature", "--format=%ce<%s", stash, "--")
	if err != nil {
		return "", "", err
	}
	// The subject is "WIP on BRANCH: …", or "On BRANCH: …".
	committer, subject, _ := strings.Cut(line, "<")
	place, _, _ := strings.Cut(subject, ":")
	return committer, place[strings.LastIndexByte(place, ' ')+1:], nil
}

// holdsAllNew reports whether text has the lines of wanted that are not known, and
// these are enough to tell by.
func holdsAllNew(text, wanted, known map[string]bool) bool {
	length := 0
	for line := range wanted {
		if known[line] {
			continue
		}
		if !text[line] {
			return false
		}
		length += len(line)
	}
	return length > TooShortToTell
}

// linesAt returns the lines that a file has in any of the commits.
func linesAt(ctx context.Context, repo *git.Repo, path string, commits ...string) map[string]bool {
	var all strings.Builder
	for _, commit := range commits {
		content, _ := repo.Run(ctx, "cat-file", "blob", commit+":"+path) // a commit without the file adds none
		all.WriteString(content + "\n")
	}
	return linesOf(all.String())
}

func linesOf(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}
