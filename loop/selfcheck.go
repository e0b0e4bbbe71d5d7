package loop

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
)

// CheckLanding returns a failed finding for each thing that would keep a run's work
// from reaching the agent's branch: a [Hold], a checkout on another branch, or a
// work tree that git ignores. It takes no lock, and changes nothing.
func (l *Loop) CheckLanding(ctx context.Context) []boucle.Finding {
	var findings []boucle.Finding
	note := func(area string, err error) {
		if err != nil {
			findings = append(findings, boucle.Checked(area, err, ""))
		}
	}
	note("hold", l.CheckHold())

	r := l.newRun()
	r.openCheckouts(ctx)
	for _, c := range r.claims {
		_, err := checkout.CurrentBranch(ctx, c.repo, c.pushesTo, l.cfg.Wording)
		note("git", err)
	}
	for _, t := range r.trees {
		if t.repo != nil {
			note("git", checkout.CheckNotIgnored(ctx, t.repo, !t.isShared()))
		}
	}
	return findings
}
