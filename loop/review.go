package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// A review compares the refs of one checkout before and after a model call.
//
// It follows one rule. What the model is known to have done is put right. What a
// person may have done meanwhile is left as it is. Either way, whatever would be
// lost gets a ref, and a problem tells the model and a person. The model is known
// by the committer's identity in [boucle.Request.Env].
type review struct {
	*run
	claim *claim
	// repo is at the top of the checkout.
	repo *git.Repo
	// inside lists the work trees in the checkout that the model was given.
	inside []*tree
	plan   commitPlan

	before, now checkout.Refs
	// sideCommits are the unpushed commits that people had on other branches.
	sideCommits []checkout.Commit
	// kept lists the commits that this review has given a ref, so that none is told of twice.
	kept []string
}

// reviewCheckout reviews a checkout, and places a hold if a person has to look
// before anything is pushed. So it does if the review itself fails.
func (r *run) reviewCheckout(ctx context.Context, c *claim, inside []*tree, plan commitPlan) {
	if len(inside) == 0 {
		return
	}
	v := &review{run: r, claim: c, repo: c.repo, inside: inside, plan: plan, before: inside[0].before.Refs}
	if err := v.compare(ctx); err != nil {
		// The rest of the work stays uncommitted, since the person may take the branch back.
		c.branchErr = r.placeHold(boucle.ReasonCommit, err)
		r.failOnce(ctx, boucle.ReasonCommit, c.branchErr)
	}
}

func (v *review) compare(ctx context.Context) error {
	steps := []step{
		v.readRefs,

		// These find out what is a person's, which all the later ones need to know.
		v.readSideCommits,
		v.findSideWork,
		v.readLaterCommits,
		v.keepLostBranches,
		v.findAppliedStashes,
		v.keepLostStashes,

		// These keep the agent's work. Each leaves out what an earlier one has kept.
		v.keepNewStashes,
		v.returnToBranch,
		v.keepDroppedCommits,
		v.keepWorkOnOtherBranches,
		v.keepWorkInDetachedTrees,
		v.keepAbandoned,
	}
	for _, takeStep := range steps {
		if err := takeStep(ctx); err != nil {
			return fmt.Errorf("what the model did in %s could not be checked: %w", v.repo.Top, err)
		}
	}
	return v.checkNewCommits(ctx)
}

func (v *review) readRefs(ctx context.Context) error {
	now, err := checkout.RereadRefs(ctx, v.repo, v.before)
	if err != nil {
		return err
	}
	v.now = now
	return nil
}

// tip returns the commit of the agent's branch now, or "" if it has none.
func (v *review) tip() string {
	if v.before.Branch == "" && v.now.Branch == "" {
		return v.now.Head
	}
	return v.now.Tips[v.before.Branch]
}

// setAside keeps work.Commit under a ref, which it returns. It fills in the tree and the ref.
func (v *review) setAside(ctx context.Context, label string, work aside) (string, error) {
	ref, err := v.repo.Keep(ctx, label, work.Commit)
	if err != nil {
		return "", err
	}
	known := slices.ContainsFunc(v.leftovers.Aside, func(a aside) bool { return a.Ref == ref })
	if known || len(work.Paths) == 0 {
		return ref, nil
	}
	work.Tree = v.inside[0].Name
	work.Ref = ref
	v.leftovers.Aside = append(v.leftovers.Aside, work)
	return ref, v.saveLeftovers()
}

// tell raises a problem about what was kept under ref, or about anything else
// that is to be alerted once.
func (v *review) tell(key, format string, args ...any) {
	v.it.AddProblem(boucle.Problem{Source: "git", Key: key, NeedsPerson: true, Text: fmt.Sprintf(format, args...)})
}

// onBranch words a git command for a person to copy. It first switches to the
// agent's branch, since they may have left that by the time that they read it.
func (v *review) onBranch(args string) string {
	command := gitCommand(v.repo) + " " + args
	if v.before.Branch != "" {
		command = fmt.Sprintf("%s switch %s && %s", gitCommand(v.repo), text.ShellWord(v.before.Branch), command)
	}
	return "`" + command + "`"
}

// goBack words the command that puts the agent's branch where it was before the call.
func (v *review) goBack(reset string) string {
	if v.before.Head == "" {
		return "`" + gitCommand(v.repo) + " update-ref -d " + text.ShellWord(git.Branches+v.before.Branch) + "`"
	}
	return v.onBranch(fmt.Sprintf("%s %.12s", reset, v.before.Head))
}

// keepLostBranches keeps the commits that only another branch led to, if that was
// deleted or moved. A branch in another work tree is a person's to change.
func (v *review) keepLostBranches(ctx context.Context) error {
	for _, branch := range slices.Sorted(maps.Keys(v.before.Tips)) {
		old := v.before.Tips[branch]
		if old == v.now.Tips[branch] || branch == v.before.Branch || slices.Contains(v.before.Elsewhere, branch) {
			continue
		}
		reachable, err := checkout.IsReachable(ctx, v.repo, old)
		if err != nil {
			return err
		}
		if reachable {
			continue
		}
		ref, err := v.repo.Keep(ctx, checkout.FormerTipLabel, old)
		if err != nil {
			return err
		}
		v.tell(ref, "the branch %s in %s was deleted or rewritten during the iteration. Its commits are kept in %s",
			branch, v.repo.Top, ref)
	}
	return nil
}

// keepDroppedCommits keeps what the agent's branch held before the call, if an
// amend, a reset or a rebase has taken it off.
func (v *review) keepDroppedCommits(ctx context.Context) error {
	intact, err := v.repo.Contains(ctx, v.tip(), v.before.Head)
	if err != nil || intact {
		return err
	}
	missing, err := v.droppedPaths(ctx)
	if err != nil {
		return err
	}
	ref, err := v.setAside(ctx, "dropped", aside{Commit: v.before.Head, Since: v.tip(), Paths: missing})
	if err != nil {
		return err
	}
	v.tell(ref, "earlier commits were amended or reset away in %s during the iteration. "+
		"They are kept in %s: bring them back with %s. The agent must only add commits to its branch",
		v.repo.Top, ref, v.onBranch("merge "+ref))
	return nil
}

// droppedPaths returns the files that the dropped commits changed, and that the
// branch now has otherwise.
func (v *review) droppedPaths(ctx context.Context) ([]string, error) {
	dropped, err := checkout.UnpushedCommits(ctx, v.repo, v.before.Head, v.tip())
	if err != nil {
		return nil, err
	}
	differing, err := v.repo.Changed(ctx, v.tip(), v.before.Head)
	if err != nil {
		return nil, err
	}
	touched := pathsOfCommits(dropped)
	unchanged := without(touched, differing)
	return without(touched, unchanged), nil
}

// pathsOfCommits returns each file that the commits changed, once.
func pathsOfCommits(commits []checkout.Commit) []string {
	var paths []string
	for _, commit := range commits {
		paths = append(paths, commit.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
