package gitrepair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
)

const branchPrefix = "refs/heads/"

// readHead returns the full name of the branch that is checked out, if one is,
// and the commit, if that is known. It reports whether HEAD itself is whole.
func (r *repository) readHead() (branch, commit string, ok bool) {
	content, err := os.ReadFile(r.own("HEAD"))
	if err != nil {
		return "", "", !errors.Is(err, fs.ErrNotExist) || exists(r.own("HEAD"))
	}
	commit, branch = parseRef(string(content))
	if branch == "" {
		return "", commit, commit != ""
	}
	commit = r.resolve(branch)
	// A name that was cut short would pass for that of a new branch.
	isCut := commit == "" && !strings.HasSuffix(string(content), "\n") && !r.refDamaged(branch)
	if isCut {
		return "", "", false
	}
	return branch, commit, true
}

// fixHead points a damaged HEAD at what its log says was checked out.
func (f *fixer) fixHead(context.Context) error {
	if _, _, ok := f.readHead(); ok {
		return nil
	}
	path := f.own("HEAD")
	damage := describe(path)
	branches := slices.DeleteFunc(f.allRefs(), func(name string) bool { return !strings.HasPrefix(name, branchPrefix) })
	target := f.lastCheckedOut(branches)
	if target == "" {
		return fmt.Errorf("%s does not say which branch is checked out, and no log does: if it was %s, run: "+
			"echo %s >%s", damage, branches[0], text.ShellWord("ref: "+branches[0]), text.ShellWord(path))
	}
	content := "ref: " + target
	if isHash(target) {
		content = target
	}
	if err := f.replace(path, content+"\n"); err != nil {
		return err
	}
	f.reportf("%s was rebuilt, and points at %s", damage, target)
	return nil
}

// lastCheckedOut returns the branch or the commit that HEAD pointed at, or "" if
// it could be any of several branches.
func (r *repository) lastCheckedOut(branches []string) string {
	if exists(r.common("reftable")) {
		return branchPrefix + ".invalid" // with that format, the file always says this
	}
	entries := readLog(r.own("logs", "HEAD"))
	if len(entries) > 0 {
		// A commit on a branch writes the same line to both logs.
		for _, branch := range branches {
			if log := readLog(r.common("logs", branch)); len(log) > 0 && log[0].line == entries[0].line {
				return branch
			}
		}
	}
	if len(entries) > 0 && !isNull(entries[0].to) {
		if target := r.lastMove(entries, branches); target != "" {
			return target
		}
		if len(branches) > 1 {
			branches = slices.DeleteFunc(slices.Clone(branches), func(branch string) bool {
				return r.resolve(branch) != entries[0].to
			})
			if len(branches) == 0 {
				return entries[0].to
			}
		}
	}
	switch len(branches) {
	case 0:
		return branchPrefix + "main" // nothing has been committed yet
	case 1:
		return branches[0]
	}
	return ""
}

// lastMove returns the branch or the commit that the last move in HEAD's log led
// to, or "" if there is no move. The log does not tell "checkout --detach side"
// from "checkout side", so that counts as the branch until a commit shows otherwise.
func (r *repository) lastMove(entries []logEntry, branches []string) string {
	commit := entries[0].to
	for _, entry := range entries {
		target, moved := entry.movedTo()
		if !moved {
			continue
		}
		branch := branchPrefix + strings.TrimPrefix(target, branchPrefix)
		if !slices.Contains(branches, branch) {
			return commit
		}
		tips := append(values(readLog(r.common("logs", branch))), r.resolve(branch))
		if slices.Contains(tips, commit) || r.refDamaged(branch) {
			return branch
		}
		return commit
	}
	return ""
}
