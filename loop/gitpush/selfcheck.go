package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/setting"
)

// String returns the name under which p appears in records.
func (p Pusher) String() string { return p.name() }

// SelfCheck implements [boucle.Checker]. It checks the credential, the
// repository, and with [Pusher.Check] the remote.
func (p Pusher) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	switch {
	case scope == boucle.ScopeFiles:
		return p.checkFolder(ctx, it)
	case scope == boucle.ScopeLogins && p.Credential != nil:
		return []boucle.Finding{auth.Check(ctx, "repository "+p.name(), p.Credential)}
	case scope == boucle.ScopeServices:
		return append(p.checkFolder(ctx, it), boucle.Checked("remote "+p.name(), p.Check(ctx), "can be read"))
	}
	return nil
}

// checkFolder says whether there is a repository to push from, and a remote to push to.
func (p Pusher) checkFolder(ctx context.Context, it *boucle.Iteration) []boucle.Finding {
	const area = "git"
	err := git.Check(ctx, p.Dir)
	findings := []boucle.Finding{boucle.Checked(area, err, p.Dir+" is in a repository")}
	if err != nil || p.URL != "" {
		return findings
	}
	repo := &git.Repo{Dir: p.Dir}
	if _, err := repo.Run(ctx, "remote", "get-url", "origin"); err != nil {
		message := fmt.Sprintf("%s has no remote named origin, so nothing there can be pushed: add one, or set %s",
			p.Dir, it.Wording.Setting(setting.PushURL))
		findings = append(findings, boucle.Warning(area, message))
	}
	return findings
}

// TimeLimit implements [boucle.TimeLimiter]. The checks may run twice in an
// iteration: for its work, and for the receipts of its actions.
func (p Pusher) TimeLimit(*boucle.Iteration) time.Duration {
	if len(p.Verify) == 0 {
		return 0
	}
	return 2 * cmp.Or(p.VerifyTimeout, DefaultVerifyTimeout)
}
