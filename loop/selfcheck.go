package loop

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
)

// CheckLanding returns a failed finding for each thing that would keep a run's work
// from reaching the agent's branch: a [Hold], a checkout on another branch, or a
// work tree that git ignores. It also warns of work that was set aside under a ref, and
// of a branch that a first run would publish. It takes no lock, and changes nothing.
func (l *Loop) CheckLanding(ctx context.Context) []boucle.Finding {
	var findings []boucle.Finding
	note := func(area string, err error) {
		if err != nil {
			findings = append(findings, boucle.Checked(area, err, ""))
		}
	}
	warn := func(message string) {
		if message != "" {
			findings = append(findings, boucle.Warning("git", message))
		}
	}
	note("hold", l.checkHold())

	r := l.newRun()
	r.openCheckouts(ctx)
	for _, c := range r.claims {
		branch, err := checkout.CurrentBranch(ctx, c.repo, c.pushesTo, l.cfg.Wording)
		c.branchErr = err
		note("git", err)
		if err == nil && slices.Contains(c.pushesTo, "") {
			warn(checkout.WarnOfNewBranch(ctx, c.repo, branch))
		}
	}
	for _, t := range r.trees {
		if t.repo != nil {
			note("git", checkout.CheckNotIgnored(ctx, t.repo, t.isAgentFolder()))
		}
	}
	for _, a := range r.leftovers.Aside {
		if t := r.treeNamed(a.Tree); t != nil && t.repo != nil {
			if landed, _ := a.hasLanded(ctx, t.claim); !landed { // as in a run, an error counts as not landed
				warn(a.describe(t.repo))
			}
		}
	}
	return findings
}
