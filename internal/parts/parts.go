// Package parts calls the optional methods of an agent's parts. A part is a
// value of any of the six interfaces, so the functions here take any type.
package parts

import (
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
)

// Check returns the findings of part, if it is a [boucle.Checker]. A panic in
// the check is a finding too.
func Check(ctx context.Context, part any, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	checker, ok := part.(boucle.Checker)
	if !ok {
		return nil
	}
	var findings []boucle.Finding
	err := panics.Catch(func() error {
		findings = checker.SelfCheck(ctx, scope, it)
		return nil
	})
	if err != nil {
		return []boucle.Finding{boucle.Checked(Name(part, "check"), err, "")}
	}
	return findings
}

// CheckSpare is [Check] for a part that the agent can run without. Its errors
// become warnings.
func CheckSpare(ctx context.Context, part any, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	for _, f := range Check(ctx, part, scope, it) {
		if f.Level == boucle.LevelError {
			f.Level = boucle.LevelWarning
		}
		findings = append(findings, f)
	}
	return findings
}

// Reset ends the waits of part, if it is a [boucle.Resetter].
func Reset(part any, state *boucle.State) error {
	if resetter, ok := part.(boucle.Resetter); ok {
		return resetter.Reset(state)
	}
	return nil
}

// TimeLimit returns the limit of part if it is a [boucle.TimeLimiter], or else zero.
func TimeLimit(part any, it *boucle.Iteration) time.Duration {
	if limiter, ok := part.(boucle.TimeLimiter); ok {
		return limiter.TimeLimit(it)
	}
	return 0
}

// Name returns the String of part, or fallback if it has none.
func Name(part any, fallback string) string {
	if stringer, ok := part.(fmt.Stringer); ok {
		return stringer.String()
	}
	return fallback
}
