package gitpush

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/lock"
)

// A session is one pull or push, of which a repository has one at a time.
type session struct {
	Pusher
	it   *boucle.Iteration
	repo *git.Repo
	tmp  string
}

func (p Pusher) open(ctx context.Context) (*git.Repo, error) {
	repo, err := git.Open(ctx, p.Dir)
	if err == nil {
		repo.Env = git.Identity(cmp.Or(p.CommitName, git.DefaultName), cmp.Or(p.CommitEmail, git.DefaultEmail))
	}
	return repo, err
}

func (p Pusher) session(ctx context.Context, it *boucle.Iteration, f func(*session) error) error {
	repo, err := p.open(ctx)
	if err != nil {
		return err
	}
	if p.Credential != nil && !strings.HasPrefix(p.URL, "http") || p.PullRequest && p.Credential == nil {
		return errors.New("a credential needs an https URL, and a pull request needs a credential")
	}
	if p.URL = cmp.Or(p.URL, "origin"); p.Branch == "" {
		if p.Branch, err = repo.Line(ctx, "symbolic-ref", "-q", "--short", "HEAD"); err != nil {
			return errors.New("no branch is checked out: check one out, or name the branch to push to")
		}
	}
	// One place for each repository, so that what a killed run left is cleared
	// by the next, and builds find their caches.
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	home := filepath.Join(cache, "boucle", fmt.Sprintf("push-%.8x", sha256.Sum256([]byte(repo.GitDir))))
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	held, err := lock.Wait(ctx, home)
	if err != nil {
		return err
	}
	defer held.Release()
	if repo, err = p.open(ctx); err != nil { // HEAD may have moved during the wait
		return err
	}
	s := &session{p, it, repo, filepath.Join(home, "tmp")}
	defer os.RemoveAll(s.tmp)
	return f(s)
}

// scratch returns a new repository that shares the objects of the real one,
// and none of its configuration, hooks or refs.
func (s *session) scratch(name string) (*git.Repo, error) {
	return s.repo.Scratch(filepath.Join(s.tmp, name))
}

func (s *session) checkout(ctx context.Context, commit string) (*git.Repo, error) {
	work, err := s.scratch("checkout")
	if err == nil {
		_, err = work.Run(ctx, "checkout", "-q", "--detach", commit)
	}
	return work, err
}

// refs is where the remote's branches are noted in the repository.
func (p Pusher) refs() string { return "refs/boucle/" + refName(p.name()) + "/" }

func refName(s string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`~^:?*[\./@`+"\x7f", r) {
			return '-'
		}
		return r
	}, s)
}

func (s *session) remember(ctx context.Context, branch, commit string) error {
	_, err := s.repo.Run(ctx, "update-ref", s.refs()+refName(branch), commit)
	return err
}

// fastForward moves the work tree to commit, unless that would lose an edit.
func (s *session) fastForward(ctx context.Context, commit string) error {
	if commit == s.repo.Head {
		return nil
	}
	if err := cmp.Or(s.repo.Settled(), s.it.AddPull(boucle.Pull{From: s.repo.Head, To: commit})); err != nil {
		return err
	}
	// Once begun, it is seen through: half of it would look like the model's work.
	_, err := s.repo.Run(context.WithoutCancel(ctx), "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
	return err
}
