package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// originBranches is the folder of refs in which a clone notes what it was cloned from.
const originBranches = "refs/remotes/origin/"

// CheckBranch returns an error unless the agent's branch is checked out. PushesTo
// is the remote branch that a pusher was told to send to, or "". It changes nothing.
func CheckBranch(ctx context.Context, repo *git.Repo, pushesTo string, wording boucle.Wording) error {
	_, err := CurrentBranch(ctx, repo, []string{pushesTo}, wording)
	return err
}

// CurrentBranch is like [CheckBranch] for a checkout with any number of pushers,
// and returns the branch. That is "" for an agent that works on a detached HEAD.
func CurrentBranch(ctx context.Context, repo *git.Repo, pushesTo []string, wording boucle.Wording) (string, error) {
	pushesTo = slices.DeleteFunc(slices.Clone(pushesTo), func(branch string) bool { return branch == "" })
	current, err := repo.Branch(ctx)
	if err != nil {
		return "", err
	}
	if slices.Contains(pushesTo, current) {
		return current, nil
	}
	expected, err := notedBranch(repo)
	if err != nil {
		return "", err
	}
	if expected == "" {
		expected, err = firstBranch(ctx, repo, current, pushesTo)
		if err != nil {
			return "", err
		}
	}

	// A build server checks out a commit and no branch. Naming the remote's branch allows that.
	detachedByMistake := current == "" && len(pushesTo) == 0
	if current == expected && !detachedByMistake {
		return current, nil
	}
	if err := repo.CheckIdle(); err != nil {
		return "", err // a rebase detaches HEAD, and has to be finished first
	}
	return "", WrongBranch(ctx, repo, current, expected, wording)
}

// firstBranch chooses the agent's branch in a checkout that has none noted. It is
// the one checked out, unless the checkout knows a branch of the name that is pushed to.
func firstBranch(ctx context.Context, repo *git.Repo, current string, pushesTo []string) (string, error) {
	for _, branch := range pushesTo {
		tip, err := repo.Resolve(ctx, git.Branches+branch)
		if err != nil {
			return "", err
		}
		if tip == "" {
			tip = remoteTipBeside(ctx, repo, branch, current)
		}
		if tip == "" {
			continue
		}
		worked, err := hasWorkedBeside(ctx, repo, tip)
		if err != nil {
			return "", err
		}
		if !worked {
			return branch, nil
		}
	}
	return current, nil
}

// remoteTipBeside returns the tip of the origin's branch, if current is evidently a
// different one: it follows another, or it follows none in a clone. A repository that
// was made with git init may simply have its own name for the same branch.
func remoteTipBeside(ctx context.Context, repo *git.Repo, branch, current string) string {
	tip, _ := repo.Resolve(ctx, originBranches+branch) // a ref that cannot be read shows nothing
	if tip == "" || current == "" {
		return ""
	}
	follows, _ := repo.Line(ctx, "config", "--get", "branch."+current+".merge") // git fails if it is not set
	cloned, _ := repo.Resolve(ctx, originBranches+"HEAD")
	if follows == git.Branches+branch || follows == "" && cloned == "" {
		return ""
	}
	return tip
}

// WarnOfNewBranch returns a warning if a first run would make a branch the agent's
// that the origin of this clone lacks, and otherwise "". It may be a person's own.
func WarnOfNewBranch(ctx context.Context, repo *git.Repo, branch string) string {
	// What cannot be read is reported by the other checks.
	noted, _ := notedBranch(repo)
	cloned, _ := repo.Resolve(ctx, originBranches+"HEAD")
	published, _ := repo.Resolve(ctx, originBranches+branch)
	if noted != "" || cloned == "" || published != "" {
		return ""
	}
	return fmt.Sprintf("%s is on the branch %s, which the remote lacks. The first run makes it the agent's, "+
		"and pushes it with all its commits: switch first if it is not meant for that", repo.Top, branch)
}

// hasWorkedBeside reports whether HEAD has a commit of the loop's that tip lacks.
// The first release noted no branch, so that is how an agent that has always
// pushed one branch to another is recognised.
func hasWorkedBeside(ctx context.Context, repo *git.Repo, tip string) (bool, error) {
	if repo.Head == "" {
		return false, nil
	}
	commit, err := repo.Line(ctx, "rev-list", "-1", "--grep=^"+commitmsg.IterationKey+": ", repo.Head, "^"+tip)
	return commit != "", err
}

// WrongBranch returns the failure for a checkout that is on current, and should
// be on expected. An empty name stands for a detached HEAD.
func WrongBranch(ctx context.Context, repo *git.Repo, current, expected string, wording boucle.Wording) error {
	state := fmt.Sprintf("%s is on %s", repo.Top, Describe(current))
	inRepo := "git -C " + text.ShellWord(repo.Top)
	adopt := wording.Command("repo use-branch "+text.ShellWord(cmp.Or(current, "BRANCH")), "loop.Loop.UseBranch")
	tip, _ := repo.Resolve(ctx, git.Branches+expected) // a branch that cannot be read counts as gone
	if tip == "" && expected != "" {
		tip, _ = repo.Resolve(ctx, originBranches+expected) // git switch makes the branch from that
	}

	var advice string
	switch {
	case tip != "" && current != "":
		advice = fmt.Sprintf("To go on, run `%s switch %s`. If the agent should work on %s from now on, use %s instead",
			inRepo, text.ShellWord(expected), current, adopt)
	case tip != "":
		advice = fmt.Sprintf("To go on, run `%s switch %s`", inRepo, text.ShellWord(expected))
	case current != "":
		advice = fmt.Sprintf("That branch is gone. If the agent should work on %s from now on, run %s", current, adopt)
	default:
		advice = fmt.Sprintf("Check out a branch for the agent, and then run %s", adopt)
	}
	if expected != "" {
		state += ", and the agent's branch is " + expected
	}
	return &boucle.Failure{
		Reason:      boucle.ReasonBranch,
		NeedsPerson: true,
		Err:         fmt.Errorf("%s, so nothing there is committed, pulled or pushed. %s", state, advice),
	}
}

// Describe names a branch in a sentence. An empty name stands for a detached HEAD.
func Describe(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + branch
}

func branchFile(repo *git.Repo) string { return filepath.Join(repo.GitDir, layout.BranchFile) }

// notedBranch returns the agent's branch, or "" if none has been noted.
func notedBranch(repo *git.Repo) (string, error) {
	data, err := os.ReadFile(branchFile(repo))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return strings.Trim(string(data), " \r\n\x00"), nil
}

// NoteBranch makes branch the agent's. An empty name changes nothing. The name
// is kept in the checkout's .git folder, so it moves with the checkout, and
// holds for every agent that works there.
func NoteBranch(repo *git.Repo, branch string) error {
	noted, err := notedBranch(repo)
	if err != nil {
		return err
	}
	if branch == "" || branch == noted {
		return nil
	}
	opts := atomicfile.Options{Mode: 0o644, Temp: layout.BranchFile + ".new"}
	return atomicfile.WriteFile(branchFile(repo), []byte(branch+"\n"), opts)
}
