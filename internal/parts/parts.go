// Package parts calls the optional methods of an agent's parts. A part is a
// value of any of the six interfaces, so the functions here take any type.
package parts

import (
	"cmp"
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
	stringer, ok := part.(fmt.Stringer)
	if !ok {
		return fallback
	}
	name := fallback
	_ = panics.Catch(func() error { // a part can work without its name
		name = stringer.String()
		return nil
	})
	return name
}

// Push calls pusher, unless a [boucle.PushChecker] among hooks objects. A panic
// in either is an error. Beside any error, the result says which push failed.
func Push(
	ctx context.Context, it *boucle.Iteration, hooks []boucle.Hook, pusher boucle.Pusher,
) (boucle.PushResult, error) {
	var result boucle.PushResult
	err := panics.Catch(func() error {
		for _, hook := range hooks {
			checker, ok := hook.(boucle.PushChecker)
			if !ok {
				continue
			}
			if err := checker.CheckPush(ctx, it, pusher); err != nil {
				return err
			}
		}
		var err error
		result, err = pusher.Push(ctx, it)
		return err
	})
	result.Name = cmp.Or(result.Name, Name(pusher, "pusher"))
	return result, err
}

// Report makes a problem for the operator of a part's error, unless that is nil.
func Report(it *boucle.Iteration, source string, err error) {
	if err != nil {
		it.AddProblem(boucle.Problem{
			Source:      source,
			Text:        err.Error(),
			NeedsPerson: boucle.NeedsPerson(err),
			ForOperator: true,
		})
	}
}
