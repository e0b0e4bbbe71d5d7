package gitremote

import (
	"cmp"
	"errors"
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

// ErrMoved is wrapped by the error of a push that someone else's has overtaken.
var ErrMoved = errors.New("the remote has moved")

// Advice is what the errors of a [Remote] tell a person to do.
type Advice struct {
	Wording boucle.Wording
	// Scrub and Rejoin are those commands. Rejoin is empty if there is none.
	Scrub, Rejoin string
	// Branch is the remote's main branch.
	Branch string
	// WorkBranch is the one that the work goes to for review, or "" if it goes to Branch.
	WorkBranch string
}

// What git or GitHub says in each kind of failure, in lower case.
var (
	pushProtectionPhrases  = []string{"push cannot contain secrets"}
	rulesetPhrases         = []string{"gh013", "repository rule violations"}
	protectedBranchPhrases = []string{"gh006", "protected branch"}
	workflowPhrases        = []string{"create or update workflow"}
	rateLimitPhrases       = []string{"error: 429", "http 429", "rate limit"}
	notFoundPhrases        = []string{"repository not found", "does not appear to be a git repository", "' not found"}
	// GH001 is also the code of a mere warning, for a file of over 50 MB.
	largeFilePhrases  = []string{"error: gh001", "exceeds github's file size limit"}
	mergeQueuePhrases = []string{"added to a merge queue", "queued for merging"}
	nameClashPhrases  = []string{"exists; cannot create", "directory file conflict", "refname conflict"}
	declinedPhrases   = []string{"hook declined", "push declined", "was archived"}
	checkedOutPhrases = []string{"currently checked out"}
	noForcePhrases    = []string{"cannot force-push", "denying non-fast-forward", "not allowed to force push"}
	readOnlyPhrases   = []string{"error: permission to ", "remote: permission to ", "marked as read only"}
	lfsMissingPhrases = []string{"(missing)", "(corrupt)", "missing or corrupt local objects"}

	movedPhrases = []string{
		"(fetch first)", "(non-fast-forward)", "(stale info)",
		"cannot lock ref", "failed to update ref", "incorrect old value",
	}
	authPhrases = []string{
		"authentication failed", "could not read username", "error: 401", "error: 403",
		"permission denied (", "host key verification failed",
		"authentication required", "authorization error", "git credentials for",
	}
)

// explain says what it means that git failed to reach or change the remote,
// and what to do, and quotes git. Out is git's standard output. The known secrets
// are masked.
func (r Remote) explain(gitErr error, out string, known []string) error {
	wording := r.Advice.Wording
	said := gitErr.Error() + " " + out
	quoted := text.Line(secret.Redact(said, known), maxQuoted)
	// A server wraps its sentences, and git marks each of the lines.
	unwrapped := strings.NewReplacer("\nremote: error:", " ", "\nremote:", " ").Replace(said)
	lowered := strings.ToLower(strings.Join(strings.Fields(said+" "+unwrapped), " "))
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
	case says(largeFilePhrases):
		return askPerson("the remote refuses a file of that size: set " + wording.Setting(setting.PushMaxFileBytes) +
			" to no more than its limit, and run " + r.Advice.Scrub + " to take the file out of the unpushed commits")
	case says(mergeQueuePhrases):
		return fmt.Errorf("the pull request is in a merge queue, where its branch cannot change: "+
			"the commits are kept, and go out once it has left the queue (%s)", quoted)
	case says(noForcePhrases) && r.Advice.WorkBranch != "":
		return askPerson(fmt.Sprintf("the branch %s has to start afresh, and the remote does not let it be replaced: "+
			"delete it there, or allow force pushes to it", r.Advice.WorkBranch))
	case says(rulesetPhrases):
		return askPerson("a ruleset refuses this push: meet its rules, let the agent bypass it, or set " +
			wording.Setting(setting.PushPullRequest))
	case says(protectedBranchPhrases):
		return askPerson("the branch is protected: set " + wording.Setting(setting.PushPullRequest) +
			", or push to another branch")
	case says(workflowPhrases):
		return askPerson(`the commits change a workflow: revert that, or grant "workflows" and add it to ` +
			wording.Setting(setting.GitHubPermissions))
	case says(nameClashPhrases):
		return askPerson(r.nameClashAdvice())
	case says(lfsMissingPhrases):
		return askPerson("a commit points to an LFS object that neither this repository nor the remote has: " +
			"put the file's content back and git add it, or take the pointer out of the unpushed commits")
	case says(rateLimitPhrases):
		return fmt.Errorf("the remote's rate limit is reached: "+
			"the next run tries again; if it lasts, run less often (%s)", quoted)
	case says(checkedOutPhrases):
		// Git's own advice is to allow the push, which would change a person's checkout under them.
		return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("the remote is a clone in which the branch %s "+
			"is currently checked out: switch to another there, or use a bare repository",
			cmp.Or(r.Advice.WorkBranch, r.Advice.Branch))}
	case says(declinedPhrases):
		return askPerson("the remote declined these commits: do what it says, or change its rule")
	case says(movedPhrases):
		return fmt.Errorf("%w (%s)", ErrMoved, quoted)
	case says(readOnlyPhrases):
		return fmt.Errorf("%w: the remote knows the key or token, and does not let it write: "+
			"give its account or deploy key write access to the repository (%s)", boucle.ErrAuth, quoted)
	case says(authPhrases):
		return fmt.Errorf("%w: the remote refused the credential: check it with %s, and that it may write there (%s)",
			boucle.ErrAuth, wording.Command("auth status", "gitpush.Pusher.Check"), quoted)
	case says(notFoundPhrases):
		return askPerson(r.notFoundAdvice())
	}
	return fmt.Errorf("%s; the commits are kept, and the next run tries again", quoted)
}

func (r Remote) notFoundAdvice() string {
	advice := "the remote was not found: check its " + r.Advice.Wording.Setting(setting.PushURL) +
		", and that the credential may see it"
	if r.Advice.Rejoin == "" {
		return advice
	}
	return advice + ". If it was deleted, create it again and run " + r.Advice.Rejoin
}

// nameClashAdvice is for a branch whose name is a folder in another's, or the reverse.
func (r Remote) nameClashAdvice() string {
	if r.Advice.WorkBranch != "" {
		return fmt.Sprintf("git cannot have the branch %s beside one named %s, or one below it: "+
			"rename or delete that branch on the remote",
			r.Advice.WorkBranch, strings.TrimSuffix(WorkBranchFolder, "/"))
	}
	return fmt.Sprintf("git cannot have the branch %s beside one whose name has the same start up to a slash: "+
		"rename or delete that branch on the remote, or change %s",
		r.Advice.Branch, r.Advice.Wording.Setting(setting.PushBranch))
}
