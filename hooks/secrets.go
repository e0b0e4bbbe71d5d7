package hooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
)

// Secrets leaves out of each commit any file that gains one of
// [boucle.Iteration.Secrets], a private key, a well-known form of token or, in a
// .env file, a setting. The file stays as it is, and is named in a problem. If
// it was renamed, its old name stays in git too. A commit that the model made
// itself is caught before the push: see [Secrets.CheckPush].
//
// A secret that is only moved does not count, nor does one that the branch has
// already pushed, nor a placeholder such as AWS's example key. A secret that has
// been split up, packed or encrypted is not found.
type Secrets struct {
	// Allow holds patterns such as "testdata/**" for files that may hold what
	// looks like a secret. The agent's own credentials are never allowed.
	Allow []string
}

var _ boucle.PushChecker = Secrets{}

// Handle implements [boucle.Hook].
func (s Secrets) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	return s.guard().handle(ctx, stage, it)
}

// CheckPush implements [boucle.PushChecker]. It refuses the push while a commit
// that leads to the HEAD of any work tree adds a secret or conflict markers, even
// if a later commit takes them out. It goes on refusing until a person has called
// [Secrets.Scrub]. It does not limit the size of a file.
//
// It leaves out the commits that are on a remote-tracking ref, and those that
// have passed before. In a repository with no such ref, it also leaves out the
// history from before the first iteration that Secrets took part in.
//
// A pusher that makes this check itself, as gitpush.Pusher does, is let through
// at no cost. It says so as a [boucle.SecretChecker].
func (s Secrets) CheckPush(ctx context.Context, it *boucle.Iteration, p boucle.Pusher) error {
	return s.guard().checkPush(ctx, it, p)
}

// Scrub rebuilds, in every work tree, the commits that [Secrets.CheckPush] reads.
// The new ones pass that check. They keep their messages, authors and dates, and a
// file keeps its last clean version. The old tip is kept under a ref. No file on
// disk changes, and neither does what is staged. One work tree that fails stops no
// other.
//
// Call it between runs, as inside loop.Loop.Exclusive. The iteration may be made
// by hand, and needs the agent's Dir and State, and any further WorkTrees.
func (s Secrets) Scrub(ctx context.Context, it *boucle.Iteration) ([]boucle.ScrubResult, error) {
	return s.guard().scrub(ctx, it)
}

func (s Secrets) guard() secretGuard {
	return secretGuard{allow: s.Allow, allowSetting: setting.AllowSecrets, scrubMethod: "hooks.Secrets.Scrub"}
}

// A secretGuard does the work of [Secrets], also as a part of [Guards].
type secretGuard struct {
	allow []string
	// allowSetting is the field that allow came from, for messages.
	allowSetting string
	// scrubMethod is the method that a message offers to a program without commands.
	scrubMethod string
}

func (g secretGuard) handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch {
	case stage == boucle.StageStart && !it.DryRun && it.State != nil: // a hand-made iteration may have none
		return markNewTrees(ctx, it)
	case stage == boucle.StagePreCommit:
		return g.filterCommit(ctx, it)
	}
	return nil
}

// filterCommit takes the files that hold a new secret out of the pending commit.
func (g secretGuard) filterCommit(ctx context.Context, it *boucle.Iteration) error {
	tree := it.Pending.Tree
	verdict, err := commitscan.Pending(ctx, it, g.allow)
	if err != nil {
		return fmt.Errorf("check %s for secrets: %w", tree.Name, err)
	}
	report := func(file, why string) {
		if tree.Name != boucle.AgentTree {
			why += ". " + checkout.EditAdvice
		}
		it.AddProblem(boucle.Problem{
			Source:      "secrets",
			NeedsPerson: true,
			Key:         tree.Name + "/" + file,
			Text:        fmt.Sprintf("%s in %s was left out of the commit: %s", file, tree.Name, why),
		})
	}
	for _, leak := range verdict.Leaks {
		report(leak.File, g.explain(leak, it.Wording))
	}
	for _, file := range slices.Sorted(maps.Keys(verdict.Unreadable)) {
		report(file, fmt.Sprintf("it cannot be checked for secrets (%v). Make it readable, or list it in .gitignore",
			verdict.Unreadable[file]))
	}
	it.Pending.Paths = verdict.Passed(it.Pending.Paths)
	return nil
}

// explain says why a file was left out, and what to do about it.
func (g secretGuard) explain(leak commitscan.Leak, wording boucle.Wording) string {
	why := "it holds " + leak.Kind
	if leak.Known {
		why += ". Take that out, or list the file in .gitignore"
	} else {
		why += ". Take that out, list the file in .gitignore or, for a test fixture, in " +
			wording.Setting(g.allowSetting)
	}
	if len(leak.OldNames) > 0 {
		why += fmt.Sprintf(". It seems to be %s under a new name, so that stays in git meanwhile",
			strings.Join(leak.OldNames, " or "))
	}
	return why + secret.Origin(leak.Variables, wording)
}
