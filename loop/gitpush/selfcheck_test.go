package gitpush_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestTheCheckSaysThatGitHooksDoNotRun(t *testing.T) {
	r := newRig(t)
	findings := func() string { return fmt.Sprint(r.SelfCheck(t.Context(), boucle.ScopeFiles, r.it)) }

	testenv.Script(t, r.Dir, ".git/hooks/pre-push", `git lfs pre-push "$@"`)
	testenv.Lacks(t, findings(), "git hooks")

	testenv.Script(t, r.Dir, ".git/hooks/commit-msg", "exit 1")
	testenv.Contains(t, findings(), "such as commit-msg, do not run")

	testenv.Script(t, r.Dir, ".husky/pre-commit", "exit 1")
	testenv.Git(t, r.Dir, "config", "core.hooksPath", ".husky")
	testenv.Contains(t, findings(), "such as pre-commit, do not run")
}
