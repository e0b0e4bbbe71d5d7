package checkout

import (
	"context"
	"path/filepath"
	"strings"
	"time"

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

// AppliedPaths lists the files of a stash entry that have changed since a time, and
// now hold all the lines that the entry adds and the commit head lacks. Git keeps
// no other trace of git stash apply.
func AppliedPaths(ctx context.Context, repo *git.Repo, stash, head string, since time.Time) ([]string, error) {
	paths, err := StashedPaths(ctx, repo, stash)
	if err != nil {
		return nil, err
	}
	var applied []string
	for _, path := range paths {
		file := filepath.Join(repo.Top, path)
		if ChangedAt(file).Before(since) {
			continue
		}
		// The entry's third parent has the files that were untracked.
		stashed := linesAt(ctx, repo, path, stash, stash+"^3")
		known := linesAt(ctx, repo, path, stash+"^1", head)
		_, content := Read(file)
		if holdsAllNew(linesOf(string(content)), stashed, known) {
			applied = append(applied, path)
		}
	}
	return applied, nil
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
