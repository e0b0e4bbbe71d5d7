package checkout

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// A Move is one change of what HEAD points to, as the reflog has it.
type Move struct {
	// From is the commit that was left, and To the one that was reached.
	From, To string
	// By is the committer's e-mail address.
	By string
	// IsSwitch tells a change of branch from a commit, a reset and the like.
	IsSwitch bool
	// IsCommit means that the move changed no file.
	IsCommit bool
}

// The reflog is read as a file, so that a call in which HEAD did not move costs
// no process. A repository that keeps its refs in a table has no such file.
func reflogFile(repo *git.Repo) string { return filepath.Join(repo.GitDir, "logs", "HEAD") }

// ReflogSize returns what [Refs] would have now.
func ReflogSize(repo *git.Repo) int64 {
	info, err := os.Stat(reflogFile(repo))
	if err != nil {
		return 0
	}
	return info.Size()
}

// MovesSince returns the moves of HEAD between two notes of the refs, oldest first.
// It returns none if the reflog cannot be read, or has been pruned meanwhile.
func MovesSince(repo *git.Repo, before, now Refs) []Move {
	if now.ReflogSize <= before.ReflogSize {
		return nil
	}
	f, err := os.Open(reflogFile(repo))
	if err != nil {
		return nil
	}
	defer f.Close()
	added, err := io.ReadAll(io.NewSectionReader(f, before.ReflogSize, now.ReflogSize-before.ReflogSize))
	if err != nil {
		return nil
	}

	// A line is "OLD NEW NAME <EMAIL> TIME ZONE", a tab, and a message.
	var moves []Move
	for line := range strings.Lines(string(added)) {
		entry, message, _ := strings.Cut(line, "\t")
		from, afterFrom, _ := strings.Cut(entry, " ")
		to, _, _ := strings.Cut(afterFrom, " ")
		_, rest, _ := strings.Cut(entry, " <")
		email, _, isWhole := strings.Cut(rest, "> ")
		if isWhole && isCommitID(from) {
			moves = append(moves, Move{
				From:     from,
				To:       to,
				By:       email,
				IsSwitch: strings.HasPrefix(message, "checkout: "),
				IsCommit: strings.HasPrefix(message, "commit"),
			})
		}
	}
	return moves
}

// isCommitID is false for the zeros that stand for no commit.
func isCommitID(s string) bool {
	const sha1Length = 40
	return len(s) >= sha1Length && strings.Trim(s, "0") != "" && strings.Trim(s, "0123456789abcdef") == ""
}

// SwitchedBy returns the committer's e-mail address that the reflog has for the
// latest change of branch, or "" if it has none.
func SwitchedBy(ctx context.Context, repo *git.Repo) string {
	// Git fails on an unborn branch, where there is no telling.
	out, _ := repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "-1", "--format=%ge",
		"--grep-reflog=^checkout: ", "--grep-reflog=^Branch: renamed ", "HEAD", "--")
	return strings.TrimSpace(out)
}
