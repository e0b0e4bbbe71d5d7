// Package gitpush checks an agent's commits and sends them to a git remote.
//
// It never forces a push, and never resets, stashes or rebases a work tree.
// A token reaches git only through the environment of a process that reads
// neither the repository's configuration and hooks nor the user's.
package gitpush

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
)

// DefaultVerifyTimeout bounds all of [Pusher.Verify].
const DefaultVerifyTimeout = 15 * time.Minute

// A Pusher sends one repository's HEAD. As a [boucle.Hook], it takes in what
// others pushed before the prompt is gathered. Only Dir is required.
type Pusher struct {
	// Dir is a folder in the repository.
	Dir string
	// Name identifies it in records. The default is "origin".
	Name string
	// URL is the remote. The default is the repository's origin.
	URL string
	// Branch is the remote branch. The default is the one checked out.
	Branch string
	// Credential gives the token for an https URL. Without one, git uses SSH
	// or the user's own credential helper.
	Credential boucle.CredentialProvider

	// PullRequest sends the work to the branch boucle/NAME, where NAME is the
	// agent's, and keeps one GitHub pull request open from there to Branch.
	PullRequest bool
	// APIURL is for GitHub Enterprise. The default follows from URL.
	APIURL string
	// RefuseMoved fails when both sides have new commits, instead of merging.
	RefuseMoved bool

	// Verify holds shell lines that must succeed, in a fresh checkout of the
	// commit to be sent and with no secrets in their environment.
	Verify []string
	// VerifyTimeout defaults to [DefaultVerifyTimeout].
	VerifyTimeout time.Duration
	// Wrapper is a sandbox command to run Verify in. In its words, "{dir}"
	// stands for the checkout.
	Wrapper []string
	// AllowSecrets holds patterns for files that may hold what looks like a secret.
	AllowSecrets []string
	// CommitName and CommitEmail are the author of merges. The default is Boucle <boucle@agent>.
	CommitName, CommitEmail string
}

var (
	_ boucle.Pusher = Pusher{}
	_ boucle.Hook   = Pusher{}
)

func (p Pusher) name() string { return cmp.Or(p.Name, "origin") }

// Handle pulls at [boucle.StagePreRun]. Trouble with that is only a problem.
func (p Pusher) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StagePreRun {
		return nil
	}
	err := p.session(ctx, it, func(s *session) error {
		plan, err := s.plan(ctx)
		if err != nil {
			return err
		}
		return s.fastForward(ctx, plan.tip)
	})
	if err != nil {
		it.AddProblem(boucle.Problem{Source: "pull", Key: p.name(), Text: fmt.Sprintf("%s was not brought up to date: %v", p.name(), err), NeedsPerson: boucle.NeedsPerson(err)})
	}
	return nil
}

// Push implements [boucle.Pusher]. Whatever goes wrong, the commits stay for
// the next call.
func (p Pusher) Push(ctx context.Context, it *boucle.Iteration) (boucle.PushResult, error) {
	res := boucle.PushResult{Name: p.name()}
	err := p.session(ctx, it, func(s *session) (err error) {
		for range 3 { // someone may push while the checks run
			if err = s.push(ctx, &res); !errors.Is(err, errMoved) || p.RefuseMoved {
				break
			}
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("%s was not pushed: %w", p.name(), err)
	}
	return res, err
}

func (s *session) push(ctx context.Context, res *boucle.PushResult) error {
	if s.repo.Head == "" {
		return nil
	}
	plan, err := s.plan(ctx)
	if res.Commit, res.URL = plan.target.commit, plan.open.GetHTMLURL(); err != nil {
		return err
	}
	if !plan.wanted { // an agent that is being skipped has not pulled
		_ = s.fastForward(ctx, plan.tip) // the next pull says what is in the way
		return nil
	}
	if plan.tip != plan.target.commit {
		if err := s.scan(ctx, plan.tip, plan.base, plan.target.commit); err != nil {
			return err
		}
		if err := s.verify(ctx, plan.tip); err != nil {
			return err
		}
		if err := s.send(ctx, plan.tip, plan.target.branch); err != nil {
			return err
		}
		res.Commit, res.Sent = plan.tip, true
		if err := errors.Join(s.remember(ctx, plan.target.branch, plan.tip), s.fastForward(ctx, plan.tip)); err != nil {
			s.it.AddProblem(boucle.Problem{Source: "pull", Text: fmt.Sprintf("%s was pushed, but not brought up to date: %v", s.name(), err)})
		}
	}
	if plan.target.branch != s.Branch && plan.open == nil {
		res.URL, err = s.openPullRequest(ctx, plan.tip)
	}
	return err
}

// Check returns what keeps the remote from being read. It changes nothing, and
// so cannot tell whether a push would be accepted.
func (p Pusher) Check(ctx context.Context) error {
	return p.session(ctx, &boucle.Iteration{}, func(s *session) error {
		_, err := s.network(ctx, "ls-remote", "--", s.URL, "HEAD")
		return err
	})
}

// Unpushed counts the commits that the remote did not have when it was last
// reached. It uses no network.
func (p Pusher) Unpushed(ctx context.Context) (n int, err error) {
	repo, err := p.open(ctx)
	if err != nil || repo.Head == "" {
		return 0, err
	}
	args := []string{"rev-list", "--count", "--no-merges", repo.Head, "--not", "--glob=" + p.refs() + "*"}
	if p.URL == "" {
		args = append(args, "--remotes=origin")
	}
	out, err := repo.Line(ctx, args...)
	if err == nil {
		_, err = fmt.Sscan(out, &n)
	}
	return n, err
}
