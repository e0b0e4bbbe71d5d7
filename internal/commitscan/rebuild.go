package commitscan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/secret"
)

// A rebuilder makes a clean copy of each commit that needs one, parents first. It
// only adds objects to the repository, and uses the scratch repository's index.
type rebuilder struct {
	*scanner
	// commits are all the unpushed ones.
	commits []commit
	// replacements maps a commit to its copy.
	replacements map[string]string
	// removed describes each thing that was left out, once.
	removed []string
}

func (r *rebuilder) replacement(id string) string {
	if replacement, ok := r.replacements[id]; ok {
		return replacement
	}
	return id
}

// rebuild copies a commit, unless both it and its history are clean.
func (r *rebuilder) rebuild(ctx context.Context, old commit) error {
	c := commit{id: old.id, changes: old.changes}
	for _, parent := range old.parents {
		c.parents = append(c.parents, r.replacement(parent))
	}
	hasNewParent := !slices.Equal(c.parents, old.parents)
	if hasNewParent {
		// What was left out of a parent is now new in this commit, and is judged again.
		changes, err := diffCommit(ctx, r.repo, c.id, c.parents)
		if err != nil {
			return err
		}
		c.changes = changes
		if err := r.readCommits(ctx, []commit{c}); err != nil {
			return err
		}
	}
	leaks, err := r.review(ctx, c)
	if err != nil {
		return err
	}
	if len(leaks) == 0 && !hasNewParent {
		return nil
	}
	r.note(leaks)
	tree, err := r.cleanTree(ctx, c, filesOf(leaks))
	if err != nil {
		return err
	}
	clean := func(message string) string {
		if !slices.ContainsFunc(leaks, func(leak Leak) bool { return leak.File == "" }) {
			return message
		}
		return secret.Redact(strings.ReplaceAll(message, "\r\n", "\n"), r.Known)
	}
	r.replacements[c.id], err = copyCommit(ctx, r.repo, c, tree, clean)
	return err
}

func (r *rebuilder) note(leaks []Leak) {
	for _, leak := range leaks {
		description := leak.String()
		if leak.File == "" {
			description = fmt.Sprintf("%s in the message of commit %.12s", leak.Kind, leak.Commit)
		}
		if !slices.Contains(r.removed, description) {
			r.removed = append(r.removed, description)
		}
	}
}

// cleanTree returns the tree of c, with each of the files at its last clean version.
func (r *rebuilder) cleanTree(ctx context.Context, c commit, files map[string]bool) (string, error) {
	var base map[string]version
	if len(c.parents) > 1 && len(files) > 0 {
		var err error
		base, err = r.mergeBase(ctx, c.parents)
		if err != nil {
			return "", err
		}
	}
	versions := map[string]version{}
	for _, ch := range c.changes {
		if files[ch.file] {
			versions[ch.file] = r.lastClean(c, ch, base[ch.file])
		}
	}
	if _, err := r.repo.Run(ctx, "read-tree", c.id); err != nil {
		return "", err
	}
	if err := setIndex(ctx, r.repo, versions, len(c.id)); err != nil {
		return "", err
	}
	return r.repo.Line(ctx, "write-tree", "--missing-ok") // a partial clone lacks some files
}

// mergeBase returns the files of the commit that all the parents come from, if there is one.
func (r *rebuilder) mergeBase(ctx context.Context, parents []string) (map[string]version, error) {
	base, err := r.repo.Line(ctx, append([]string{"merge-base", "--octopus"}, parents...)...)
	if err != nil && git.ExitCode(err) != 1 {
		return nil, err
	}
	return listTree(ctx, r.repo, base)
}

// lastClean chooses among a file's versions in the parents of c. In a merge, it
// is that of a side which changed the file. If several did, one that was pushed
// wins, since the copy must not undo what others have done.
func (r *rebuilder) lastClean(c commit, ch change, inBase version) version {
	chosen := ch.before[0]
	if len(c.parents) < 2 {
		return chosen
	}
	for i, v := range ch.before {
		if v == inBase {
			continue
		}
		chosen = v
		if r.isPushed(c.parents[i]) {
			break
		}
	}
	return chosen
}

func (r *rebuilder) isPushed(id string) bool {
	return !slices.ContainsFunc(r.commits, func(c commit) bool { return r.replacement(c.id) == id })
}

// copiedHeaders are those of a commit that a copy keeps. A signature would no longer fit.
var copiedHeaders = []string{"author", "committer", "encoding"}

// copyCommit writes a commit like c that has the given tree and its message changed, and returns its id.
func copyCommit(
	ctx context.Context, repo *git.Repo, c commit, tree string, change func(message string) string,
) (string, error) {
	raw, err := repo.Run(ctx, "cat-file", "commit", c.id)
	if err != nil {
		return "", err
	}
	oldHeaders, message, _ := strings.Cut(raw, "\n\n")
	headers := []string{"tree " + tree}
	for _, parent := range c.parents {
		headers = append(headers, "parent "+parent)
	}
	for header := range strings.SplitSeq(oldHeaders, "\n") {
		name, _, _ := strings.Cut(header, " ")
		if slices.Contains(copiedHeaders, name) {
			headers = append(headers, header)
		}
	}
	content := strings.Join(headers, "\n") + "\n\n" + change(message)
	id, err := repo.Feed(ctx, content, "hash-object", "-t", "commit", "-w", "--stdin")
	return strings.TrimSpace(id), err
}
