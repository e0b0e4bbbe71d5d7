package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// Refs is where the refs of a checkout stood at some moment.
type Refs struct {
	// Branch is the branch that was checked out, or "" if HEAD was detached.
	Branch string `json:"branch"`
	// Head is the commit that was checked out, or "" on an unborn branch.
	Head string `json:"head"`
	// Tips has the commit of each local branch, by its name.
	Tips map[string]string `json:"tips"`
	// Elsewhere lists the branches that other work trees had checked out.
	Elsewhere []string `json:"elsewhere,omitempty"`
	// FormerTips lists the commits that are kept for branches which were deleted or rewritten.
	FormerTips []string `json:"former_tips,omitempty"`
	// Detached lists the commits of the linked work trees that were on no branch.
	Detached []string `json:"detached,omitempty"`
	// Stashes lists the entries of the stash.
	Stashes []string `json:"stashes,omitempty"`
	// ReflogSize marks the end of HEAD's reflog, for [MovesSince].
	ReflogSize int64 `json:"reflog_size,omitempty"`
	// Stamp is for [RereadRefs].
	Stamp string `json:"stamp,omitempty"`
}

const stashRef = "refs/stash"

// FormerTipLabel is the label under which [git.Repo.Keep] is to keep a branch's lost commits.
const FormerTipLabel = "branch"

// ReadRefs returns where the refs stand now.
func ReadRefs(ctx context.Context, repo *git.Repo) (Refs, error) {
	stamp := stampRefs(repo) // it comes first, so that a change in the meantime outdates it
	branch, err := repo.Branch(ctx)
	if err != nil {
		return Refs{}, err
	}
	const format = "--format=%(objectname) %(refname) %(if)%(worktreepath)%(then)in-use%(end)"
	out, err := repo.Run(ctx, "for-each-ref", format, git.Branches, stashRef, git.KeptRefs+FormerTipLabel+"-*")
	if err != nil {
		return Refs{}, err
	}
	refs := Refs{
		Branch:     branch,
		Tips:       map[string]string{},
		Detached:   detachedHeads(repo),
		ReflogSize: ReflogSize(repo),
		Stamp:      stamp,
	}
	hasStash := false
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		name, isBranch := strings.CutPrefix(fields[1], git.Branches)
		if name == stashRef {
			hasStash = true
			continue
		}
		if !isBranch {
			refs.FormerTips = append(refs.FormerTips, fields[0])
			continue
		}
		refs.Tips[name] = fields[0]
		if fields[2] != "" && name != branch {
			refs.Elsewhere = append(refs.Elsewhere, name)
		}
	}

	refs.Head = refs.Tips[branch]
	if branch == "" {
		refs.Head, err = repo.Resolve(ctx, "HEAD")
		if err != nil {
			return Refs{}, err
		}
	}
	if hasStash {
		out, err := repo.Run(ctx, "rev-list", "--walk-reflogs", stashRef)
		if err != nil {
			return Refs{}, err
		}
		refs.Stashes = strings.Fields(out)
	}
	return refs, nil
}

// detachedHeads reads git's files, so that a repository with no linked work tree costs no process.
func detachedHeads(repo *git.Repo) []string {
	var heads []string
	for _, gitDir := range linkedGitDirs(repo) {
		_, content := Read(filepath.Join(gitDir, "HEAD"))
		if head := strings.TrimSpace(string(content)); isCommitID(head) && gitDir != repo.GitDir {
			heads = append(heads, head)
		}
	}
	return heads
}

// linkedGitDirs returns the folder in which git keeps each linked work tree's HEAD.
func linkedGitDirs(repo *git.Repo) []string {
	folder := filepath.Join(repo.CommonDir, "worktrees")
	entries, _ := os.ReadDir(folder) // usually there is none
	var dirs []string
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(folder, entry.Name()))
	}
	return dirs
}

// IsReachable reports whether some ref leads to commit.
func IsReachable(ctx context.Context, repo *git.Repo, commit string) (bool, error) {
	ref, err := repo.Line(ctx, "for-each-ref", "--count=1", "--format=%(refname)", "--contains", commit)
	return ref != "", err
}

// A Commit is one commit, and what it changed.
type Commit struct {
	ID string
	// Committer is an e-mail address.
	Committer string
	// Authorship is the author's address and time, which an amend, a rebase and a
	// cherry-pick all keep.
	Authorship string
	// Parents is empty for a root commit, and has several for a merge.
	Parents []string
	// Paths are relative to the top. Those of a merge are what differs from every parent.
	Paths []string
	// NewLinks are those of Paths that were added as a link to a nested repository.
	NewLinks []string
}

// IsCopyOf reports whether c was made by amending, rebasing or picking original.
func (c Commit) IsCopyOf(original Commit) bool {
	sharesFile := func(path string) bool { return slices.Contains(original.Paths, path) }
	return c.Authorship == original.Authorship && slices.ContainsFunc(c.Paths, sharesFile)
}

// UnpushedCommits returns, newest first, the commits that tip holds and that are
// neither in the history of except nor known to be on a remote. Tip may be several
// commits, one on each line.
func UnpushedCommits(ctx context.Context, repo *git.Repo, tip string, except ...string) ([]Commit, error) {
	published, err := repo.RemoteTips(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := repo.Feed(ctx, git.Range(tip, slices.Concat(except, published)), "rev-list", "--topo-order", "--stdin")
	if err != nil || ids == "" {
		return nil, err
	}
	out, err := repo.AtTop().Feed(ctx, ids, "diff-tree", "--stdin", "--always", "--root", "-r", "-c", "--raw", "-z",
		"--no-renames", "--format=%H %P<%ce<%ae %at")
	if err != nil {
		return nil, err
	}
	return parseCommits(out), nil
}

// parseCommits reads the NUL-separated output of git diff-tree. For each commit
// that has a header, and then for each file its modes and its path.
func parseCommits(out string) []Commit {
	var commits []Commit
	modes := ""
	for field := range strings.SplitSeq(out, "\x00") {
		if modes != "" {
			commit := &commits[len(commits)-1]
			commit.Paths = append(commit.Paths, field)
			if strings.HasPrefix(modes, ":000000 160000 ") {
				commit.NewLinks = append(commit.NewLinks, field)
			}
			modes = ""
			continue
		}
		field = strings.TrimSpace(field)
		if strings.HasPrefix(field, ":") {
			modes = field
		} else if field != "" {
			family, people, _ := strings.Cut(field, "<")
			committer, authorship, _ := strings.Cut(people, "<")
			ids := strings.Fields(family)
			commit := Commit{ID: ids[0], Committer: committer, Authorship: authorship, Parents: ids[1:]}
			commits = append(commits, commit)
		}
	}
	return commits
}
