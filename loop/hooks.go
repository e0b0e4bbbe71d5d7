package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
)

// stagesThatJudgeWork are those at which an error that needs a person places a [Hold].
var stagesThatJudgeWork = []boucle.Stage{boucle.StagePostLLM, boucle.StagePreCommit, boucle.StagePostCommit}

// hooks returns the hooks in the order in which they are called at a stage.
// The pushers that are hooks come first when it is time to pull, and otherwise
// after any guard. Every [boucle.LastHook] follows all of those.
func (r *run) hooks(stage boucle.Stage) []boucle.Hook {
	var pushers []boucle.Hook
	for i, pusher := range r.cfg.Pushers {
		wouldPullOntoWrongBranch := stage == boucle.StagePreRun && r.wrongBranchFor(i) != nil
		if hook, ok := pusher.(boucle.Hook); ok && !wouldPullOntoWrongBranch {
			pushers = append(pushers, hook)
		}
	}
	all := slices.Concat(r.cfg.Hooks, pushers)
	if stage == boucle.StagePreRun {
		all = slices.Concat(pushers, r.cfg.Hooks)
	}

	var ordinary, last []boucle.Hook
	for _, hook := range all {
		if _, runsLast := hook.(boucle.LastHook); runsLast {
			last = append(last, hook)
		} else {
			ordinary = append(ordinary, hook)
		}
	}
	return slices.Concat(ordinary, last)
}

// stage returns the step that calls the hooks at a stage.
func (r *run) stage(stage boucle.Stage) step {
	return func(ctx context.Context) error { return r.callHooks(ctx, stage) }
}

// callHooks calls the hooks at a stage, up to the first that fails.
func (r *run) callHooks(ctx context.Context, stage boucle.Stage) (err error) {
	ctx, endSpan := r.startSpan(ctx, SpanHooks, string(stage))
	defer func() { endSpan(err) }()
	for _, hook := range r.hooks(stage) {
		err := callPart(func() error { return hook.Handle(ctx, stage, r.it) })
		if err == nil || r.isWokenFrom(err) {
			continue
		}
		if boucle.NeedsPerson(err) && slices.Contains(stagesThatJudgeWork, stage) {
			return r.placeHold(boucle.ReasonHook, err)
		}
		return withReason(boucle.ReasonHook, err)
	}
	return nil
}

// isWokenFrom reports whether a hook's error only says that there is nothing to do,
// while a person's message waits for the model.
func (r *run) isWokenFrom(err error) bool {
	skip, isSkip := errors.AsType[*boucle.SkipError](err)
	if !isSkip || !r.it.Woken || r.modelCalled {
		return false
	}
	return skip.Reason == boucle.ReasonIdle || skip.Reason == ""
}

// guardTrees shows the final work trees to each hook that is a [boucle.TreeGuard].
func (r *run) guardTrees(ctx context.Context) error {
	for _, hook := range r.cfg.Hooks {
		guard, isGuard := hook.(boucle.TreeGuard)
		if !isGuard {
			continue
		}
		if err := callPart(func() error { return guard.GuardTrees(ctx, r.it) }); err != nil {
			return withReason(boucle.ReasonHook, err)
		}
	}
	return nil
}

// callDoneHooks tells every hook that it has ended, which is this run's
// iteration or a killed one. A hook that fails stops no other, since one of
// those may be the alarm.
func (r *run) callDoneHooks(ctx context.Context, it *boucle.Iteration) {
	for _, hook := range r.hooks(boucle.StageDone) {
		redactProblems(it) // the hook before may have added some
		if err := callPart(func() error { return hook.Handle(ctx, boucle.StageDone, it) }); err != nil {
			_, isAlerter := hook.(boucle.LastHook)
			it.AddProblem(boucle.Problem{
				Source:      string(boucle.StageDone),
				Text:        r.redact(err.Error()),
				ForOperator: isAlerter,
			})
		}
	}
}

// redactProblems takes the secrets out of the problems, the announcements and the
// reminders, which a done hook may send to a person.
func redactProblems(it *boucle.Iteration) {
	secrets := it.Secrets()
	for i, reminder := range it.Reminders {
		it.Reminders[i].Subject = secret.Redact(reminder.Subject, secrets)
		it.Reminders[i].Text = secret.Redact(reminder.Text, secrets)
	}
	it.Update(func(rec *boucle.Record) {
		for i, problem := range rec.Problems {
			rec.Problems[i].Text = secret.Redact(problem.Text, secrets)
		}
		for i, news := range rec.Announcements {
			rec.Announcements[i].Subject = secret.Redact(news.Subject, secrets)
			rec.Announcements[i].Text = secret.Redact(news.Text, secrets)
		}
	})
}
