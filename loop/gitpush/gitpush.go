// Package gitpush checks an agent's commits and sends them to a git remote.
//
// It only adds to the branch that it pushes to, and it merges what others have
// added. If someone has taken commits out of that branch, or deleted it, it neither
// pulls nor pushes until a person decides how to go on: see [Pusher.Rejoin].
//
// With [Pusher.PullRequest], it moves the work tree onto the result of a squash or
// a rebase, so that each pull request holds only its own commits. The agent's work
// branch is the only one that it ever replaces, and only if nobody has added to it.
//
// Git LFS objects are sent before the commits that point to them.
//
// A token reaches git only through the environment of a process that reads
// neither the repository's configuration and hooks nor the user's.
package gitpush

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/setting"
)

// DefaultVerifyTimeout bounds all of [Pusher.Verify].
const DefaultVerifyTimeout = 15 * time.Minute

// maxPushTries bounds the attempts of one push, since someone else may push
// while the checks run.
const maxPushTries = 3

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
	// Closing, if set, returns the line that closes the issue of a task, such as "Closes #7",
	// or "". A pull request that has commits of that task starts with it.
	Closing func(it *boucle.Iteration, task string) string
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
	// MaxFileBytes is the size of the largest file that an outgoing commit may
	// hold. The default is 100 MiB, which is GitHub's limit.
	MaxFileBytes int64
	// CommitName and CommitEmail are the author of merges. The default is Boucle <boucle@agent>.
	CommitName, CommitEmail string
}

var (
	_ boucle.CheckoutPusher = Pusher{}
	_ boucle.Hook           = Pusher{}
)

func (p Pusher) name() string { return cmp.Or(p.Name, "origin") }

// Checkout implements [boucle.CheckoutPusher].
func (p Pusher) Checkout() (dir, branch string) { return p.Dir, p.Branch }

// Handle pulls at [boucle.StagePreRun]. Trouble with that is only a problem.
func (p Pusher) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StagePreRun {
		return nil
	}
	it.ReportStep("pulling " + p.name())
	if err := p.pull(ctx, it); err != nil {
		it.AddProblem(boucle.Problem{
			Source:      "pull",
			Key:         p.name(),
			Text:        fmt.Sprintf("%s was not brought up to date: %v", p.name(), err),
			NeedsPerson: boucle.NeedsPerson(err),
		})
	}
	return nil
}

func (p Pusher) pull(ctx context.Context, it *boucle.Iteration) error {
	return p.inSession(ctx, it, func(s *session) error {
		plan, err := s.makePlan(ctx)
		if err != nil {
			return err
		}
		return s.moveTo(ctx, plan)
	})
}

// Push implements [boucle.Pusher]. Whatever goes wrong, the commits stay for
// the next call.
func (p Pusher) Push(ctx context.Context, it *boucle.Iteration) (boucle.PushResult, error) {
	result := boucle.PushResult{Name: p.name()}
	err := p.inSession(ctx, it, func(s *session) error {
		for tries := 1; ; tries++ {
			err := s.push(ctx, &result)
			if !errors.Is(err, gitremote.ErrMoved) || p.RefuseMoved || tries == maxPushTries {
				return err
			}
		}
	})
	if err != nil {
		return result, fmt.Errorf("%s was not pushed: %w", p.name(), err)
	}
	return result, nil
}

// Check returns what keeps the remote from being read. It changes nothing, and
// so cannot tell whether a push would be accepted.
func (p Pusher) Check(ctx context.Context) error {
	standIn := &boucle.Iteration{Wording: setting.Wording(ctx)}
	return p.withLock(ctx, standIn, func(s *session) error {
		_, err := s.remote().Run(ctx, "ls-remote", "--", s.URL, "HEAD")
		return err
	})
}

// Unpushed counts the commits that the remote did not have when it was last
// reached. It uses no network.
func (p Pusher) Unpushed(ctx context.Context) (int, error) {
	repo, err := p.openRepo(ctx)
	if err != nil {
		return 0, err
	}
	if repo.Head == "" {
		return 0, nil
	}
	args := []string{"rev-list", "--count", "--no-merges", repo.Head, "--not", "--glob=" + p.trackingRefs() + "*"}
	if p.URL == "" {
		args = append(args, "--remotes=origin")
	}
	count, err := repo.Line(ctx, args...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
