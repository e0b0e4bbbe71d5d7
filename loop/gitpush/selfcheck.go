package gitpush

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/setting"
)

// String returns the name under which p appears in records.
func (p Pusher) String() string { return p.name() }

// SelfCheck implements [boucle.Checker]. It checks the credential, the
// repository, and with [Pusher.Check] the remote.
func (p Pusher) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	switch {
	case scope == boucle.ScopeFiles:
		return append(p.checkFolder(ctx, it), p.warnOfHooks(ctx, it)...)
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

// warnOfHooks says so if the repository has git hooks that a person may rely on, and nothing in their place.
func (p Pusher) warnOfHooks(ctx context.Context, it *boucle.Iteration) []boucle.Finding {
	repo := &git.Repo{Dir: p.Dir}
	// Every git command of Boucle's has a setting that hides the hooks, so this asks the repository's own file.
	custom, _ := repo.Line(ctx, "config", "--local", "--get", "core.hooksPath") // git fails if it is not set
	opened, err := git.Open(ctx, p.Dir)
	if err != nil {
		return nil
	}
	dir := paths.In(opened.Top, cmp.Or(custom, filepath.Join(opened.CommonDir, "hooks")))
	for _, name := range []string{"pre-commit", "commit-msg", "pre-push"} {
		hook, _ := os.ReadFile(filepath.Join(dir, name)) // most repositories have none
		if len(hook) == 0 || name == "pre-push" && bytes.Contains(hook, []byte("git lfs pre-push")) {
			continue
		}
		message := fmt.Sprintf("the git hooks of %s, such as %s, do not run for the agent: put what they check in %s",
			opened.Top, name, it.Wording.Setting(setting.PushVerify))
		if len(p.Verify) > 0 {
			return []boucle.Finding{boucle.Checked("git", nil, message)}
		}
		return []boucle.Finding{boucle.Warning("git", message)}
	}
	return nil
}

// TimeLimit implements [boucle.TimeLimiter]. The checks may run twice in an
// iteration: for its work, and for the receipts of its actions.
func (p Pusher) TimeLimit(*boucle.Iteration) time.Duration {
	if len(p.Verify) == 0 {
		return 0
	}
	return 2 * cmp.Or(p.VerifyTimeout, DefaultVerifyTimeout)
}
