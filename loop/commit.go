package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on the parts of a commit message, in bytes.
const (
	maxSummary = 60
	maxReason  = 40
)

// A commitPlan says what a commit is to hold, and what its message says.
type commitPlan struct {
	subject string
	// record is the iteration that the trailers describe.
	record boucle.Record
	// only limits the commit to these paths, unless it is nil.
	only []string
}

// commitWork commits each work tree, whatever happens in the others.
func (r *run) commitWork(ctx context.Context) {
	subject := workSubject(r.it.Snapshot())
	for _, t := range r.trees {
		change, err := r.commit(ctx, t, commitPlan{subject: subject, record: r.it.Snapshot()})
		if err != nil {
			r.fail(ctx, boucle.ReasonCommit, err)
			continue
		}
		if change == nil {
			continue
		}
		r.it.Update(func(rec *boucle.Record) {
			rec.Changes = append(rec.Changes, *change)
			rec.Commit = cmp.Or(rec.Commit, change.Commit)
		})
	}
}

// openAndCommit is [run.commit] for a work tree that has not been opened.
func (r *run) openAndCommit(ctx context.Context, workTree boucle.WorkTree, plan commitPlan) (*boucle.Change, error) {
	t, err := r.openTree(ctx, workTree)
	if err != nil {
		return nil, err
	}
	return r.commit(ctx, t, plan)
}

// commit commits what has changed in t. It returns all that was committed since
// t was opened, by the model too, or nil if that is nothing.
func (r *run) commit(ctx context.Context, t *tree, plan commitPlan) (*boucle.Change, error) {
	if t.repo == nil {
		return nil, nil
	}
	if err := t.repo.CheckIdle(); err != nil {
		return nil, err
	}
	status, err := t.repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	paths, err := r.choosePaths(ctx, t, plan, status.Paths)
	if err != nil {
		return nil, err
	}

	head := status.Head
	if len(paths) > 0 {
		committed, err := t.repo.Commit(ctx, status, paths, plan.message())
		if err != nil {
			return nil, err
		}
		head = cmp.Or(committed, head)
	}

	if head == t.repo.Head {
		return nil, nil
	}
	modelCommitted := status.Head != t.repo.Head
	if modelCommitted && head != "" {
		return r.changeSinceOpening(ctx, t, head)
	}
	return &boucle.Change{Tree: t.Name, Commit: head, Base: t.repo.Head, Paths: paths}, nil
}

// choosePaths returns those of the changed paths that are to be committed. If
// there are any, the pre-commit hooks have the last word.
func (r *run) choosePaths(ctx context.Context, t *tree, plan commitPlan, changed []string) ([]string, error) {
	paths := r.workPaths(t, changed)
	if plan.only != nil {
		paths = slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(plan.only, path) })
	}
	if len(paths) == 0 {
		return nil, nil
	}

	r.it.Pending = &boucle.PendingCommit{Tree: t.WorkTree, Paths: paths}
	defer func() { r.it.Pending = nil }()
	if err := r.callHooks(ctx, boucle.StagePreCommit); err != nil {
		return nil, err
	}
	return r.it.Pending.Paths, nil
}

// changeSinceOpening returns the work in the commits from t's opening up to
// head, or nil if they hold none.
func (r *run) changeSinceOpening(ctx context.Context, t *tree, head string) (*boucle.Change, error) {
	changed, err := t.repo.Changed(ctx, t.repo.Head, head)
	if err != nil {
		return nil, err
	}
	paths := r.workPaths(t, changed)
	if len(paths) == 0 {
		return nil, nil
	}
	return &boucle.Change{Tree: t.Name, Commit: head, Base: t.repo.Head, Paths: paths}, nil
}

// workSubject makes a subject of the first line of the model's answer, or else
// of the iteration's id.
func workSubject(rec boucle.Record) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(rec.Answer), "\n")
	summary := text.Line(strings.TrimLeft(firstLine, "# "), maxSummary)
	return commitmsg.WorkSubject(cmp.Or(summary, rec.ID))
}

func (p commitPlan) message() string {
	return commitmsg.Message(p.subject,
		commitmsg.Trailer{Key: commitmsg.IterationKey, Value: p.record.ID},
		commitmsg.Trailer{Key: commitmsg.OutcomeKey, Value: outcomeTrailer(p.record)},
		commitmsg.Trailer{Key: commitmsg.CostKey, Value: costTrailer(p.record.Usage)},
	)
}

func outcomeTrailer(rec boucle.Record) string {
	if rec.Reason == "" {
		return string(rec.Outcome)
	}
	return fmt.Sprintf("%s (%s)", rec.Outcome, text.Line(string(rec.Reason), maxReason))
}

func costTrailer(usage boucle.Usage) string {
	switch {
	case !usage.Unpriced:
		return fmt.Sprintf("%.4f", usage.CostUSD)
	case usage.CostUSD == 0:
		return "unknown"
	default:
		return fmt.Sprintf("%.4f or more", usage.CostUSD)
	}
}
