package gitpush

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// maxQuoted is how much of git's own words is quoted in an error.
const maxQuoted = 1200

// What git or GitHub says in each kind of failure, in lower case.
var (
	pushProtectionPhrases  = []string{"push cannot contain secrets"}
	rulesetPhrases         = []string{"gh013", "repository rule violations"}
	protectedBranchPhrases = []string{"gh006", "protected branch"}
	workflowPhrases        = []string{"create or update workflow"}
	rateLimitPhrases       = []string{"error: 429", "http 429", "rate limit"}
	notFoundPhrases        = []string{"repository not found", "does not appear to be a git repository", "' not found"}

	movedPhrases = []string{
		"(fetch first)", "(non-fast-forward)", "cannot lock ref", "failed to update ref", "incorrect old value",
	}
	authPhrases = []string{
		"authentication failed", "could not read username", "error: 401", "error: 403",
		"permission denied (", "host key verification failed",
	}
)

// explainRemote says what it means that git failed to reach or change the remote,
// and what to do. Out is git's standard output. The known secrets are masked.
func explainRemote(gitErr error, out string, known []string, wording boucle.Wording) error {
	quoted := text.Line(secret.Redact(gitErr.Error()+" "+out, known), maxQuoted)
	lowered := strings.ToLower(gitErr.Error() + out)
	says := func(phrases []string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lowered, phrase) })
	}
	askPerson := func(advice string) error {
		return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("%s (%s)", advice, quoted)}
	}

	// The order matters: push protection, for one, also reads as a ruleset's refusal.
	switch {
	case says(pushProtectionPhrases):
		return askPerson("GitHub's push protection found a secret in these commits: " +
			"revoke it, and take it out of the history with git rebase -i")
	case says(rulesetPhrases):
		return askPerson("a ruleset refuses this push: meet its rules, let the agent bypass it, or set " +
			wording.Setting(setting.PushPullRequest))
	case says(protectedBranchPhrases):
		return askPerson("the branch is protected: set " + wording.Setting(setting.PushPullRequest) +
			", or push to another branch")
	case says(workflowPhrases):
		return askPerson(`the commits change a workflow: revert that, or grant "workflows" and add it to ` +
			wording.Setting(setting.GitHubPermissions))
	case says(movedPhrases):
		return errMoved
	case says(rateLimitPhrases):
		return fmt.Errorf("the remote's rate limit is reached: "+
			"the next run tries again; if it lasts, run less often (%s)", quoted)
	case says(authPhrases):
		return fmt.Errorf("%w: the remote refused the credential: check it with %s, and that it may write there (%s)",
			boucle.ErrAuth, wording.Command("auth status", "gitpush.Pusher.Check"), quoted)
	case says(notFoundPhrases):
		return fmt.Errorf("the remote was not found: check its %s, and that the credential may see it (%s)",
			wording.Setting(setting.PushURL), quoted)
	}
	return fmt.Errorf("%s; the commits are kept, and the next run tries again", quoted)
}
