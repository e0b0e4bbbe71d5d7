package contextsrc

import (
	"cmp"
	"context"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
)

// SelfCheck implements [boucle.Checker]. It warns if there is no goal.
func (g Goals) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles {
		return nil
	}
	goals, err := readNotes(it.Dir, "Goals", boucle.PriorityGoals, "GOALS.md", "goals")
	if err != nil {
		return []boucle.Finding{boucle.Checked("goals", err, "")}
	}
	if len(goals) == 0 && !g.Optional {
		return []boucle.Finding{boucle.Warning("goals", "there are none: write one in goals/NAME.md")}
	}
	return nil
}

// SelfCheck implements [boucle.Checker]. It gives the [Memory.Warning], if there is one.
func (m Memory) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles && scope != boucle.ScopeStatus {
		return nil
	}
	if warning := m.Warning(it.Dir); warning != "" {
		return []boucle.Finding{boucle.Warning("config", warning)}
	}
	return nil
}

// SelfCheck implements [boucle.Checker]. It looks for each script's interpreter.
func (s Scripts) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles {
		return nil
	}
	return script.CheckFolder(paths.In(it.Dir, cmp.Or(s.Dir, "context.d")))
}

// TimeLimit implements [boucle.TimeLimiter].
func (s Scripts) TimeLimit(it *boucle.Iteration) time.Duration {
	return script.FolderTimeLimit(paths.In(it.Dir, cmp.Or(s.Dir, "context.d")), s.Timeout)
}

// SelfCheck passes the call on to the source.
func (s Screen) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	return parts.Check(ctx, s.Source, scope, it)
}

// Reset passes the call on to the source.
func (s Screen) Reset(state *boucle.State) error { return parts.Reset(s.Source, state) }

// TimeLimit passes the call on to the source.
func (s Screen) TimeLimit(it *boucle.Iteration) time.Duration { return parts.TimeLimit(s.Source, it) }
