package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/setting"
)

// SelfCheck implements [boucle.Checker]. It warns of changes that wait for
// review, and of a guard that has nothing to protect.
func (g Guard) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	const area = "guard"
	switch scope {
	case boucle.ScopeFiles:
		if !g.protectsAnything() {
			message := it.Wording.Setting(setting.Protected) + " is empty, so the model may change its own rules"
			return []boucle.Finding{boucle.Warning(area, message)}
		}
	case boucle.ScopeStatus:
		undone, err := g.Undone()
		if err != nil {
			return []boucle.Finding{boucle.Checked(area, err, "")}
		}
		if len(undone) > 0 {
			review := it.Wording.Command("guard show", g.methodName("Undone"))
			message := fmt.Sprintf("undone changes to review: %d; see %s", len(undone), review)
			return []boucle.Finding{boucle.Warning(area, message)}
		}
	}
	return nil
}

// SelfCheck passes the call on to the guard.
func (g Guards) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	return g.Guard(it.State.Dir()).SelfCheck(ctx, scope, it)
}

// SelfCheck implements [boucle.Checker]. It looks for each script's
// interpreter, and warns of a script that is named after no stage.
func (s Scripts) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles {
		return nil
	}
	dir := paths.In(it.Dir, cmp.Or(s.Dir, "hooks"))
	findings := script.CheckFolder(dir)
	stages := []boucle.Stage{boucle.StagePreRun, boucle.StagePostContext, boucle.StagePostLLM, boucle.StagePostCommit}
	scripts, _ := script.List(dir) // CheckFolder has reported the error
	for _, sc := range scripts {
		if !slices.Contains(stages, boucle.Stage(strings.ToLower(sc.Name))) {
			message := sc.Path + " is never run: a hook is named pre-run, post-context, post-llm or post-commit"
			findings = append(findings, boucle.Warning("scripts", message))
		}
	}
	return findings
}

// TimeLimit implements [boucle.TimeLimiter].
func (s Scripts) TimeLimit(it *boucle.Iteration) time.Duration {
	return script.FolderTimeLimit(paths.In(it.Dir, cmp.Or(s.Dir, "hooks")), s.Timeout)
}

// SelfCheck implements [boucle.Checker]. It looks for each plugin's interpreter.
func (p Plugins) SelfCheck(_ context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles {
		return nil
	}
	return script.CheckFolder(p.dir())
}
