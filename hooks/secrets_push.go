package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statecheck"
	"github.com/boucle-go/boucle/internal/text"
)

// A mark says how far one work tree's history needs no check.
//
// A tree gets its mark at the first start, before a model can commit there.
// After that only a check changes it, and moves it only over commits that have
// passed. A crash can therefore cause a second check, and never a missed one.
type mark struct {
	// Commit and its ancestors need no check. If it is empty, all commits do.
	Commit string `json:"commit"`
	// Leak is a later commit that holds one of the agent's credentials. Only an
	// earlier version wrote it: package commitscan now remembers such a credential.
	Leak *notedLeak `json:"leak,omitempty"`
}

// A notedLeak says which file holds a credential, and not which part of the file
// that is. So only a person can take it out.
type notedLeak struct {
	Commit string `json:"commit"`
	// File is "" for the commit's message.
	File string `json:"file"`
}

// check fails while the leak's commit is among those that opts select.
func (l notedLeak) check(ctx context.Context, repo *git.Repo, opts commitscan.Options) error {
	outgoing, err := repo.InRange(ctx, l.Commit, opts.Tip, slices.Concat(opts.Published, opts.Except))
	if err != nil || !outgoing {
		return err
	}
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("commit %.12s holds one of the agent's credentials in %s. "+
			"Run `git -C %s reset --soft %.12[1]s~` and take the credential out; the next run commits the rest",
			l.Commit, cmp.Or(l.File, "its message"), text.ShellWord(repo.Top)),
	}
}

// marks holds each work tree's mark by the tree's name, which unlike its folder
// is the same on every machine of a fleet.
type marks map[string]mark

func loadMarks(state *boucle.State) (marks, error) {
	var all marks
	if err := state.Load(layout.CheckedCommitsKey, &all); err != nil {
		return nil, err
	}
	return all, nil
}

// saveMarks stores the given marks, and keeps those of other trees.
func saveMarks(state *boucle.State, changed marks) error {
	var all marks
	return state.Update(layout.CheckedCommitsKey, &all, func() error {
		if all == nil {
			all = marks{}
		}
		maps.Copy(all, changed)
		return nil
	})
}

// markNewTrees gives a mark to each work tree that has none.
func markNewTrees(ctx context.Context, it *boucle.Iteration) error {
	old, err := loadMarks(it.State)
	if err != nil {
		// The agent can still work. A push that needs the marks fails on the same error.
		it.AddProblem(boucle.Problem{Source: "secrets", Text: err.Error()})
		return nil
	}
	added := marks{}
	for _, tree := range it.WorkTrees {
		if _, marked := old[tree.Name]; marked {
			continue
		}
		if statecheck.WasSetAside(it.State, layout.CheckedCommitsKey) {
			added[tree.Name] = mark{} // the history so far may hold the model's unchecked commits
		} else {
			added[tree.Name] = firstMark(ctx, tree.Dir)
		}
	}
	if len(added) == 0 {
		return nil
	}
	if ctx.Err() != nil { // git was stopped, so the marks may be empty for no reason
		return context.Cause(ctx)
	}
	if err := saveMarks(it.State, added); err != nil {
		return &boucle.Failure{Reason: boucle.ReasonState, Err: err}
	}
	return nil
}

// firstMark returns the mark of a tree that is seen for the first time.
//
// With remote-tracking refs, it is known which commits have not left yet, and
// all of those are checked. Without any, the history so far is not the agent's
// business. A folder that git cannot read gets the empty mark: if it got none,
// the next start would pass over what the model commits there in this run.
func firstMark(ctx context.Context, dir string) mark {
	repo := &git.Repo{Dir: dir}
	remoteTips, err := repo.RemoteTips(ctx)
	if err != nil || len(remoteTips) > 0 {
		return mark{}
	}
	return mark{Commit: git.Head(ctx, dir)}
}

// checkPush checks every work tree, since it cannot know which of them p sends.
func (g secretGuard) checkPush(ctx context.Context, it *boucle.Iteration, p boucle.Pusher) error {
	if checker, ok := p.(boucle.SecretChecker); ok && checker.ChecksSecrets(p) {
		return nil
	}
	all, err := loadMarks(it.State)
	if err != nil {
		return fmt.Errorf("nothing was pushed: %w", err)
	}
	// A leak in one tree does not end the check: this may be the only run that
	// knows the credential in another.
	var errs []error
	for _, tree := range it.WorkTrees {
		if err := g.checkTree(ctx, it, tree, all[tree.Name]); err != nil {
			errs = append(errs, fmt.Errorf("%s was not pushed: %w", tree.Name, err))
		}
	}
	return errors.Join(errs...)
}

// checkTree checks the commits after the tree's mark, and moves the mark if they pass.
func (g secretGuard) checkTree(ctx context.Context, it *boucle.Iteration, tree boucle.WorkTree, old mark) error {
	repo, err := git.Open(ctx, tree.Dir)
	if errors.Is(err, git.ErrNoRepo) || errors.Is(err, fs.ErrNotExist) {
		return nil // it has no commits, and the loop reports why
	}
	if err != nil {
		return err
	}
	if repo.Head == "" || repo.Head == old.Commit {
		return nil
	}
	opts, err := g.scanOptions(ctx, it, repo, old)
	if err != nil {
		return err
	}
	leaks, err := commitscan.Find(ctx, repo, opts)
	if err != nil {
		return err
	}
	if len(leaks) == 0 {
		return saveMarks(it.State, marks{tree.Name: {Commit: repo.Head}})
	}
	return commitscan.Failure(leaks, commitscan.Advice{
		Wording:      it.Wording,
		Scrub:        it.Wording.Command("repo scrub", g.scrubMethod),
		AllowSetting: g.allowSetting,
	})
}

// scanOptions selects the commits that are after the mark and on no remote. A
// mark whose commit is gone, as after a new clone, exempts nothing. It fails if
// the mark's leak is among them.
func (g secretGuard) scanOptions(
	ctx context.Context, it *boucle.Iteration, repo *git.Repo, m mark,
) (commitscan.Options, error) {
	remoteTips, err := repo.RemoteTips(ctx)
	if err != nil {
		return commitscan.Options{}, err
	}
	opts := commitscan.Options{
		Tip:       repo.Head,
		Published: remoteTips,
		Known:     it.Secrets(),
		State:     it.State,
		Allowed:   commitscan.Allowed(g.allow, repo, it.WorkTrees),
	}
	if m.Commit != "" {
		exists, err := repo.Has(ctx, m.Commit)
		if err != nil {
			return commitscan.Options{}, err
		}
		if exists {
			opts.Except = []string{m.Commit}
		}
	}
	if m.Leak != nil {
		return opts, m.Leak.check(ctx, repo, opts)
	}
	return opts, nil
}
