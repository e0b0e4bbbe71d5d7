package llm

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
)

// SelfCheck implements [boucle.Checker], with [CLI.Check].
func (c *CLI) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeLogins {
		return nil
	}
	err := c.Check(ctx, it.Dir)
	message := c.Program() + " is there, and reports no missing login"
	return []boucle.Finding{boucle.Checked("model "+c.String(), err, message)}
}

// SelfCheck passes the call on to each runner. What is wrong with any but the
// first is only a warning, since the agent runs without them.
func (f Fallback) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if len(f.Runners) == 0 {
		return nil
	}
	findings := parts.Check(ctx, f.Runners[0], scope, it)
	for _, spare := range f.Runners[1:] {
		findings = append(findings, parts.CheckSpare(ctx, spare, scope, it)...)
	}
	return findings
}

// SelfCheck passes the call on to each model. What is wrong with one is only a
// warning, since the agent runs without advice.
func (p Panel) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	for _, model := range p.Models {
		findings = append(findings, parts.CheckSpare(ctx, model, scope, it)...)
	}
	return findings
}
