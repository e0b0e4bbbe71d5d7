package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// maxListedPaths bounds a list of files in a message, in bytes.
const maxListedPaths = 500

// A tree is a work tree that this run has tried to open.
type tree struct {
	boucle.WorkTree
	// repo and claim are nil for a folder outside any repository, and beside openErr.
	repo  *git.Repo
	claim *claim
	// openErr is why it could not be opened. That is reported only by an
	// iteration that comes to need the tree.
	openErr error
	// before is how it stood when the model's turn began, or nil if that has not been noted.
	before *treeNote
}

func (t *tree) isAgentFolder() bool { return t.Name == boucle.AgentTree }

// isShared reports whether people keep unfinished work of their own in t. What
// they leave in the agent folder is meant for the agent.
func (t *tree) isShared() bool { return !t.isAgentFolder() && !t.Own }

// usable returns what keeps a commit from being made in t.
func (t *tree) usable() error {
	if t.repo == nil {
		return t.openErr
	}
	if t.claim.branchErr != nil {
		return t.claim.branchErr
	}
	if err := t.repo.CheckWritable(); err != nil {
		return &boucle.Failure{NeedsPerson: true, Err: err}
	}
	return t.repo.CheckIdle()
}

// gitCommand starts a git command in repo, for a person to copy.
func gitCommand(repo *git.Repo) string { return "git -C " + text.ShellWord(repo.Dir) }

// listPaths names files in a message.
func listPaths(paths []string) string {
	list := text.Line(strings.Join(paths, ", "), maxListedPaths)
	if strings.HasSuffix(list, "…") {
		return fmt.Sprintf("%s (%d in all)", list, len(paths))
	}
	return list
}

// agentTree returns the agent folder, which is the first work tree to be opened.
func (r *run) agentTree() *tree { return r.trees[0] }

func (r *run) treeNamed(name string) *tree {
	for _, t := range r.trees {
		if t.Name == name {
			return t
		}
	}
	return nil
}

func (r *run) openTree(ctx context.Context, workTree boucle.WorkTree) *tree {
	t := &tree{WorkTree: workTree}
	repo, err := r.openRepo(ctx, workTree.Dir)
	if errors.Is(err, git.ErrNoRepo) {
		return t
	}
	if err != nil {
		t.openErr = err
		return t
	}
	t.repo = repo
	t.claim = r.claimFor(repo)
	return t
}

// openRepo opens the repository that dir is in, for commits under the loop's identity.
func (r *run) openRepo(ctx context.Context, dir string) (*git.Repo, error) {
	if err := r.damage[dir]; err != nil {
		return nil, err
	}
	repo := r.takeOpenedAhead(dir)
	if repo == nil {
		var err error
		repo, err = git.Open(ctx, dir)
		if err != nil {
			return nil, err
		}
	}
	repo.Env = git.Identity(r.cfg.CommitName, r.cfg.CommitEmail)
	return repo, nil
}

// newRunUnderLock starts an iteration, while git opens the agent's repository.
func (l *Loop) newRunUnderLock(ctx context.Context) *run {
	opened := l.openAhead(ctx)
	r := l.newRepairedRun()
	r.openedAhead = opened
	return r
}

// openAhead starts to open the agent folder's repository, so that git runs while
// the state is being checked. The channel gives nil after an error.
func (l *Loop) openAhead(ctx context.Context) <-chan *git.Repo {
	opened := make(chan *git.Repo, 1)
	go func() {
		repo, _ := git.Open(ctx, l.cfg.Dir) // openRepo tries again, and reports it
		opened <- repo
	}()
	return opened
}

// takeOpenedAhead returns the result of [Loop.openAhead] once, if it is for dir. It
// returns nil if the repository may have changed since, by a repair or by the
// model of a killed run.
func (r *run) takeOpenedAhead(dir string) *git.Repo {
	if r.openedAhead == nil || dir != r.cfg.Dir {
		return nil
	}
	repo := <-r.openedAhead
	r.openedAhead = nil
	if r.killed != nil || r.repaired {
		return nil
	}
	return repo
}

// ownFiles lists what Boucle writes for itself in the agent folder, relative to that.
func (l *Loop) ownFiles() []string {
	own := layout.AgentFolderFiles()
	for _, dir := range []string{l.cfg.LogDir, l.cfg.StateDir} {
		relative, err := filepath.Rel(l.cfg.Dir, dir)
		if err != nil {
			continue // there is no way to it from the agent folder
		}
		if filepath.IsLocal(relative) && relative != "." {
			own = append(own, relative)
		}
	}
	return own
}

// workPaths returns those of paths that are work in t. It leaves out Boucle's own
// files, and what belongs to another work tree or a pusher's checkout inside t.
func (r *run) workPaths(t *tree, paths []string) []string {
	var excluded []string
	for _, own := range r.ownFiles() {
		excluded = append(excluded, filepath.Join(r.cfg.Dir, own))
	}
	var inner []string
	for _, other := range r.trees {
		inner = append(inner, other.Dir)
	}
	for _, c := range r.claims {
		inner = append(inner, c.repo.Top)
	}
	for _, dir := range inner {
		if strings.HasPrefix(dir, t.Dir+"/") {
			excluded = append(excluded, dir)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return checkout.IsWithinAny(filepath.Join(t.Dir, path), excluded)
	})
}

// changedPaths returns all that is uncommitted in t, whether or not it could be committed.
func (r *run) changedPaths(t *tree, status git.Status) []string {
	return r.workPaths(t, slices.Concat(status.Paths, status.Nested, status.Unreadable))
}
