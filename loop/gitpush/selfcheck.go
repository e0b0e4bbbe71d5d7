package gitpush

import (
	"cmp"
	"context"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
)

// String returns the name under which p appears in records.
func (p Pusher) String() string { return p.name() }

// SelfCheck implements [boucle.Checker]. It checks the credential, the
// repository, and with [Pusher.Check] the remote.
func (p Pusher) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	if scope == boucle.ScopeLogins && p.Credential != nil {
		findings = append(findings, auth.Check(ctx, "repository "+p.name(), p.Credential))
	}
	if scope != boucle.ScopeServices {
		return findings
	}
	if p.Dir != it.Dir { // the agent checks its own folder
		findings = append(findings, boucle.Checked("git", git.Check(ctx, p.Dir), p.Dir+" is in a repository"))
	}
	return append(findings, boucle.Checked("remote "+p.name(), p.Check(ctx), "can be read"))
}

// TimeLimit implements [boucle.TimeLimiter]. The checks may run twice in an
// iteration: for its work, and for the receipts of its actions.
func (p Pusher) TimeLimit(*boucle.Iteration) time.Duration {
	if len(p.Verify) == 0 {
		return 0
	}
	return 2 * cmp.Or(p.VerifyTimeout, DefaultVerifyTimeout)
}
