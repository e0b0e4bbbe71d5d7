package gitpush

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/merge"
	"github.com/boucle-go/boucle/lock"
)

// A session is one pull or push, of which a repository has one at a time.
//
// It holds the repository's lock, and does its merging and checking in scratch
// repositories under tempDir. In the real one it only adds objects, sets its notes
// and moves the work tree. A session that is killed therefore leaves nothing to
// undo, and the next one clears its scratch repositories away.
type session struct {
	// Pusher has the defaults of URL and Branch filled in.
	Pusher
	it *boucle.Iteration
	// repo.Head is the commit that was checked out when the lock was taken.
	repo *git.Repo
	// localBranch is the branch that was checked out then, or "" if HEAD was detached.
	localBranch string
	tempDir     string

	// config holds the keys of git's configuration that match configKeys, and notes
	// the refs that say what the remote has had. A survey sets them and endpoint.
	config, notes map[string]string
	endpoint      endpoint
	// linesByVersion remembers the files that a replay has read.
	linesByVersion map[merge.Version]set
}

// inSession waits for the repository's lock, and calls work while it has it.
// It refuses unless the agent's branch is checked out.
func (p Pusher) inSession(ctx context.Context, it *boucle.Iteration, work func(*session) error) error {
	return p.withLock(ctx, it, func(s *session) error {
		if err := checkout.CheckBranch(ctx, s.repo, p.Branch, it.Wording); err != nil {
			return err
		}
		if err := s.fillBranch(ctx); err != nil {
			return err
		}
		return work(s)
	})
}

// withLock is like inSession for work that needs no branch.
func (p Pusher) withLock(ctx context.Context, it *boucle.Iteration, work func(*session) error) error {
	repo, err := p.openRepo(ctx)
	if err != nil {
		return err
	}
	if err := p.validate(); err != nil {
		return err
	}
	p.URL = cmp.Or(p.URL, "origin")
	cacheDir, err := makeCacheDir(repo)
	if err != nil {
		return err
	}
	repoLock, err := lock.Wait(ctx, cacheDir)
	if err != nil {
		return err
	}
	defer repoLock.Release()

	// HEAD may have moved during the wait.
	repo.Head = git.Head(ctx, repo.Top)
	tempDir := filepath.Join(cacheDir, "tmp")
	// If something cannot be removed, the next session that needs its place says so.
	defer func() { _ = git.RemoveScratch(tempDir) }()
	return work(&session{Pusher: p, it: it, repo: repo, tempDir: tempDir, linesByVersion: map[merge.Version]set{}})
}

func (p Pusher) openRepo(ctx context.Context) (*git.Repo, error) {
	repo, err := git.Open(ctx, p.Dir)
	if err != nil {
		return nil, err
	}
	repo.Env = git.Identity(cmp.Or(p.CommitName, git.DefaultName), cmp.Or(p.CommitEmail, git.DefaultEmail))
	return repo, nil
}

func (p Pusher) validate() error {
	lacksHTTPS := p.Credential != nil && !strings.HasPrefix(p.URL, "http")
	lacksCredential := p.PullRequest && p.Credential == nil
	if lacksHTTPS || lacksCredential {
		return errors.New("a credential needs an https URL, and a pull request needs a credential")
	}
	return nil
}

// fillBranch sets localBranch, which is also the default of Branch.
func (s *session) fillBranch(ctx context.Context) error {
	branch, err := s.repo.Branch(ctx)
	if err != nil {
		return err
	}
	s.localBranch = branch
	s.Branch = cmp.Or(s.Branch, branch)
	if s.Branch == "" {
		return errors.New("no branch is checked out: check one out, or name the branch to push to")
	}
	return nil
}

// atTop returns the repository, with git running at the top of its work tree.
func (s *session) atTop() *git.Repo {
	top := *s.repo
	top.Dir = top.Top
	top.Env = slices.Clone(top.Env)
	return &top
}

// makeCacheDir returns the folder for a repository's sessions. It is always the
// same, so that what a killed run left is cleared by the next, and so that
// builds find their caches.
func makeCacheDir(repo *git.Repo) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("push-%.8x", sha256.Sum256([]byte(repo.GitDir)))
	dir := filepath.Join(cache, "boucle", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, nil
}

// scratch returns a new scratch repository, in place of the last with that name.
func (s *session) scratch(name string) (*git.Repo, error) {
	return s.repo.Scratch(filepath.Join(s.tempDir, name))
}

// checkout returns a scratch repository that has commit checked out, with the
// content of its LFS files.
func (s *session) checkout(ctx context.Context, commit string) (*git.Repo, error) {
	scratch, err := s.scratch("checkout")
	if err != nil {
		return nil, err
	}
	if err := s.remote().EnableLFS(ctx, scratch, commit); err != nil {
		return nil, err
	}
	if _, err := scratch.Run(ctx, "checkout", "-q", "--detach", commit); err != nil {
		return nil, err
	}
	return scratch, nil
}
