package tasks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
)

// maxChecks is how many results of its verify lines a task remembers.
const maxChecks = 5

// A check is the result of the verify lines for one tree of files.
type check struct {
	// Key is a hash of the tree and the lines.
	Key string `json:"key"`
	// Failure is empty if they passed.
	Failure string `json:"failure,omitempty"`
}

// land verifies and pushes a task's branch, and offers it for review if the model has called it
// finished. Each step finds out whether it is still needed, so a run that is killed loses none.
func (t *turn) land(ctx context.Context, c *clone, id string, result *boucle.PushResult) error {
	co, err := t.openToLand(ctx, c, id)
	if err != nil || co == nil {
		return err
	}
	p, isReady, err := t.sync(ctx, co, t.ledger.Tasks[id])
	if err != nil {
		return err
	}
	if !isReady || !t.isLive(id) {
		return t.stopLanding(id)
	}
	if co.Credential != nil {
		// A model with git may have written messages of its own, which close issues as a pull request does.
		err := commitscan.Reword(ctx, co.repo, []string{p.base, co.heads[co.branch]}, github.DefusePlain)
		if err != nil {
			return err
		}
		p.tip = co.repo.Head
	}
	changed, err := p.changedFiles(ctx)
	if err != nil {
		return err
	}
	unpublished, err := co.unpublishedSubmodules(ctx, p)
	if err != nil {
		return err
	}
	if len(unpublished) > 0 {
		return t.holdBack(id, "these submodules are at a commit that their remotes lack, so nothing was pushed: "+
			listFiles(unpublished)+". The loop pushes no submodule. Put them back, or ask a person.")
	}
	if len(changed) > 0 || co.heads[co.branch] != "" {
		if err := t.checkAndPush(ctx, co, id, p, result); err != nil {
			return err
		}
	}
	if err := t.stopLanding(id); err != nil {
		return err
	}
	// Outside a run there is no record to count a review in, and nobody to send a notice.
	if !t.isLive(id) || t.ledger.Tasks[id].Claim == nil || t.turnOf(t.it) == nil {
		return nil
	}
	return t.takeClaim(ctx, id, p, len(changed) > 0, result)
}

// takeClaim offers a task whose branch has been checked and pushed, or ends one that leaves nothing to review.
func (t *turn) takeClaim(ctx context.Context, id string, p pair, hasChanges bool, result *boucle.PushResult) error {
	if trouble := workTakenOut(t.it.Snapshot()); !hasChanges && trouble != "" {
		return t.sendBack(id, notYetDone+"its branch has no change, and "+trouble)
	}
	if !hasChanges {
		return t.changeClaimed(id, func(l *ledger, e *entry) { finishAtOnce(l, e, "it needed no change") })
	}
	// A run may have been killed after it had opened a pull request, which a person has merged since.
	isMerged, err := p.isMerged(ctx, "")
	if err != nil {
		return err
	}
	if isMerged {
		return t.changeClaimed(id, func(l *ledger, e *entry) {
			finishAtOnce(l, e, e.Work.Base+" holds its changes already")
		})
	}
	return t.offer(ctx, id, p, result)
}

// workTakenOut returns the problem that tells of work which an iteration has undone or set aside, or "".
func workTakenOut(rec boucle.Record) string {
	for _, problem := range rec.Problems {
		if problem.NeedsPerson && !problem.ForOperator && (problem.Source == "guard" || problem.Source == "git") {
			return problem.Text
		}
	}
	return ""
}

// openToLand returns a task's checkout, or nil if the task turns out to have nothing to land.
func (t *turn) openToLand(ctx context.Context, c *clone, id string) (*checkout, error) {
	if c.surveyErr != nil && t.task.ID == "" {
		return nil, c.surveyErr // no model call has come in between, so the remote has just been tried
	}
	if err := c.surveyAgain(ctx); err != nil {
		return nil, err
	}
	// A branch that a person has merged or deleted during the call must not be pushed again.
	if t.isLive(id) && t.ledger.Tasks[id].Work.Pushed != "" {
		if err := t.watch(ctx, c, t.ledger.Tasks[id]); err != nil {
			return nil, err
		}
	}
	if !t.isLive(id) {
		return nil, nil
	}
	e := t.ledger.Tasks[id]
	co, err := c.checkoutOf(ctx, e)
	if err != nil {
		return nil, err
	}
	if co.isNew && e.Work.ToLand {
		return nil, errors.Join(t.sendBack(id, lostWork), t.stopLanding(id))
	}
	uncommitted, err := co.uncommitted(ctx)
	if err != nil || len(uncommitted) == 0 {
		return co, err
	}
	// The checks would see files that the commit lacks.
	return nil, t.holdBack(id, "these files are not committed, so nothing was checked or pushed: "+
		listFiles(uncommitted)+". Resolve their conflicts, take out any secret, or have git ignore them.")
}

// holdBack gives a task back to the model, with the reason why its work cannot be pushed.
func (t *turn) holdBack(id, reason string) error {
	return errors.Join(t.sendBack(id, notYetDone+reason), t.stopLanding(id))
}

// stopLanding notes that nothing more can be pushed until the model has been at work again.
func (t *turn) stopLanding(id string) error {
	return t.change(id, func(_ *ledger, e *entry) { e.Work.ToLand = false })
}

// changeClaimed is [board.change] for a task whose claim a person may have taken back in the meantime.
func (t *turn) changeClaimed(id string, change func(*ledger, *entry)) error {
	return t.change(id, func(l *ledger, e *entry) {
		if e.Claim != nil {
			change(l, e)
		}
	})
}

func (t *turn) checkAndPush(ctx context.Context, co *checkout, id string, p pair, result *boucle.PushResult) error {
	push := gitremote.Push{Commit: p.tip, Branch: co.branch, OldTip: co.heads[co.branch], BaseTip: p.base}
	remote := co.remote(co.repo, co.branch)
	isNew := push.Commit != push.OldTip
	if isNew {
		if err := remote.Scan(ctx, push, co.scanOptions()); err != nil {
			return err
		}
	}
	if isNew || t.ledger.Tasks[id].Claim != nil {
		if err := t.verify(ctx, co, id); err != nil {
			return err
		}
	}
	if isNew && t.isLive(id) {
		t.it.ReportStep("sending " + co.branch)
		if err := remote.UploadLFS(ctx, push); err != nil {
			return err
		}
		if err := remote.Send(ctx, push); err != nil {
			return err
		}
		result.Sent = true
		if err := co.track(context.WithoutCancel(ctx), co.branch, p.tip); err != nil {
			return err
		}
		if err := co.writeNote(layout.SyncedFile, p.tip); err != nil {
			return err
		}
	}
	result.Commit = co.heads[co.branch]
	return t.change(id, func(_ *ledger, e *entry) {
		e.Work.Pushed = p.tip
		e.Work.BaseSeen = ""
	})
}

func (co *checkout) scanOptions() commitscan.Options {
	return commitscan.Options{
		Known:        co.it.Secrets(),
		State:        co.it.State,
		Allowed:      commitscan.Allowed(co.AllowSecrets, co.repo, nil),
		MaxFileBytes: cmp.Or(co.MaxFileBytes, git.DefaultMaxFileBytes),
	}
}

// verify fails, and sends the task back with the output, unless the checkout passes its checks.
func (t *turn) verify(ctx context.Context, co *checkout, id string) error {
	if len(co.Verify) == 0 {
		return nil
	}
	tree, err := co.repo.Line(ctx, "rev-parse", co.repo.Head+"^{tree}")
	if err != nil {
		return err
	}
	result := check{Key: fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %q", tree, co.Verify)))}
	isSame := func(other check) bool { return other.Key == result.Key }
	earlier := t.ledger.Tasks[id].Work.Checks
	if i := slices.IndexFunc(earlier, isSame); i >= 0 {
		result = earlier[i]
	} else {
		failure, err := co.runChecks(ctx)
		if err != nil {
			return err
		}
		result.Failure = t.redact(failure)
	}

	err = t.change(id, func(_ *ledger, e *entry) {
		others := slices.DeleteFunc(e.Work.Checks, isSame)
		e.Work.Checks = append(others[max(0, len(others)+1-maxChecks):], result)
		if result.Failure != "" {
			e.sendBack(notYetDone + result.Failure)
			e.Work.ToLand = false
		}
	})
	if err != nil || result.Failure == "" {
		return err
	}
	return &boucle.Failure{Reason: boucle.ReasonVerify, Err: errors.New(result.Failure)}
}

// runChecks returns why the verify lines fail, or "". It clears away what they have written.
func (co *checkout) runChecks(ctx context.Context) (string, error) {
	if err := co.beBusy(); err != nil {
		return "", err
	}
	failed := co.lines(co.Verify, "verifying ").Run(ctx, co.it)
	// A check that was cut off says nothing of the files, and so is not to be remembered.
	if err := errors.Join(co.goBack(ctx), context.Cause(ctx)); err != nil || failed == nil {
		return "", err
	}
	return failed.AsFailedCheck().Error(), nil
}

func (b *board) redact(s string) string { return secret.Redact(s, b.it.Secrets()) }
