package tasks

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// sync brings a clean checkout up to date: it takes in what others have pushed to its branch, and
// the base too if that has come into conflict with it. It returns how the branch then stands to the
// base. If that leaves work for the model, the task is sent back, and isReady is false.
func (t *turn) sync(ctx context.Context, co *checkout, e *entry) (p pair, isReady bool, err error) {
	baseName, base, err := co.baseOf(ctx, e)
	if err != nil {
		return pair{}, false, err
	}
	feedback, err := co.takeInPushed(ctx)
	if err != nil {
		return pair{}, false, err
	}
	p, err = co.compare(ctx, co.repo.Head, base)
	if err != nil {
		return pair{}, false, err
	}
	if err := t.noteBase(ctx, e, baseName, p); err != nil {
		return pair{}, false, err
	}
	if feedback == "" {
		feedback, err = co.takeInBase(ctx, p, baseName)
	}
	if err != nil || feedback == "" {
		return p, err == nil, err
	}
	return p, false, t.sendBack(e.ID, feedback)
}

// noteBase notes where a task's branch leaves its base. It fails if the base no longer has
// the commit at which the branch left it before.
func (t *turn) noteBase(ctx context.Context, e *entry, baseName string, p pair) error {
	isStranded, err := p.isStranded(ctx, e.Work.Cut)
	if err != nil {
		return err
	}
	err = t.change(e.ID, func(_ *ledger, e *entry) {
		e.Work.Base = baseName
		e.Work.Stranded = isStranded
		if !isStranded {
			e.Work.Cut = p.fork
		}
	})
	if err == nil && isStranded {
		t.reportFaults()
		return errStranded
	}
	return err
}

// takeInPushed takes in the remote's branch, and returns feedback if the model has to see to something.
func (co *checkout) takeInPushed(ctx context.Context) (string, error) {
	pushed, err := co.fetch(ctx, co.branch)
	if err != nil || pushed == "" {
		return "", err
	}
	isIntact, err := co.git.Contains(ctx, pushed, co.note(layout.SyncedFile))
	if err != nil {
		return "", err
	}
	var feedback string
	if isIntact {
		feedback, err = co.merge(ctx, pushed, "what others have pushed to "+co.branch)
	} else {
		feedback, err = co.followRewrite(ctx, pushed)
	}
	if err != nil {
		return "", err
	}
	return feedback, co.writeNote(layout.SyncedFile, pushed)
}

// followRewrite moves the checkout to a branch that a person has rebased or cut back. A merge
// would bring back what they took out.
func (co *checkout) followRewrite(ctx context.Context, pushed string) (string, error) {
	feedback := ""
	if co.repo.Head != co.note(layout.SyncedFile) && co.repo.Head != pushed {
		ref, err := co.repo.Keep(ctx, "rewritten", co.repo.Head)
		if err != nil {
			return "", err
		}
		feedback = "A person has rewritten your branch, and the checkout now has their version. " +
			"Your latest work had not been pushed, and is not in it. Do that again if it still applies. " +
			"It is kept in " + ref + "."
	}
	return feedback, co.move(ctx, pushed, func() error {
		_, err := co.repo.Run(ctx, "reset", "-q", "--hard", pushed)
		return err
	})
}

func (co *checkout) takeInBase(ctx context.Context, p pair, baseName string) (string, error) {
	conflicts, err := p.conflicts(ctx)
	if err != nil || len(conflicts) == 0 {
		return "", err
	}
	return co.merge(ctx, p.base, baseName)
}

// merge merges a commit into the branch, and returns feedback if there are conflicts to resolve.
func (co *checkout) merge(ctx context.Context, commit, what string) (string, error) {
	if hasIt, err := co.git.Contains(ctx, co.repo.Head, commit); err != nil || hasIt {
		return "", err
	}
	var conflicts []string
	err := co.move(ctx, commit, func() error {
		message := commitmsg.Message("Merge "+what, commitmsg.Trailer{Key: commitmsg.IterationKey, Value: co.it.ID})
		_, err := co.repo.Run(ctx, "merge", "-q", "--ff", "--no-rerere-autoupdate", "-m", message, commit)
		if err == nil || co.note("MERGE_HEAD") == "" {
			return err
		}
		conflicts, err = co.concludeMerge(ctx)
		return err
	})
	if err != nil || len(conflicts) == 0 {
		return "", err
	}
	return fmt.Sprintf("Your work is in conflict with %s, which has been merged into your checkout. "+
		"Resolve the conflicts by editing these files, and keep what both sides meant: %s. "+
		"Take out the conflict markers. A file without any was deleted on one side, or is no text: "+
		"decide what it should be. The loop commits the result.", what, listFiles(conflicts)), nil
}

// concludeMerge commits a merge with the other side's version of each file that conflicts, and
// returns those files. On the disk they stay as git has left them, with both sides. So the model
// resolves them as it does any other work, with no need for a shell, and nothing is rewritten.
func (co *checkout) concludeMerge(ctx context.Context) ([]string, error) {
	conflicts, err := unmerged(ctx, co.repo)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		if err := co.repo.Unstage(ctx, "MERGE_HEAD", conflicts); err != nil {
			return nil, err
		}
	}
	_, err = co.repo.Run(ctx, "commit", "-q", "--no-verify", "--no-edit", "--cleanup=strip")
	co.repo.Head = git.Head(ctx, co.repo.Dir)
	return conflicts, err
}

// move lets change bring a commit into the checkout, whole or not at all.
func (co *checkout) move(ctx context.Context, commit string, change func() error) error {
	if err := co.bringLFS(ctx, commit); err != nil {
		return err
	}
	from := co.repo.Head
	if err := co.beBusy(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return errors.Join(err, co.goBack(ctx))
	}
	if err := co.updateSubmodules(ctx); err != nil {
		return errors.Join(err, co.goBack(ctx))
	}
	// The guard then knows that a protected file which has come in is not the model's doing.
	if err := co.it.AddPull(boucle.Pull{From: from, To: git.Head(ctx, co.repo.Dir)}); err != nil {
		return errors.Join(err, co.goBack(ctx))
	}
	return co.settle(ctx)
}
