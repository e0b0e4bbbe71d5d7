package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on the parts of a commit message, in bytes.
const (
	maxSummary = 60
	maxReason  = 40
)

// A commitPlan says what a commit's message is to say.
type commitPlan struct {
	subject string
	// record is the iteration that the trailers describe. One without an outcome
	// gives only its id.
	record boucle.Record
}

// A newCommit is what [run.commit] made. The zero value is no commit.
type newCommit struct {
	id    string
	paths []string
}

// commit commits those of paths that are fit for it, and that the pre-commit hooks
// let through. The paths are among the changes in status.
func (r *run) commit(
	ctx context.Context, t *tree, status git.Status, paths []string, plan commitPlan,
) (newCommit, error) {
	paths, err := r.withoutUnfit(ctx, t, status, paths)
	if err != nil {
		return newCommit{}, err
	}
	paths, err = r.askHooks(ctx, t, paths)
	if err != nil || len(paths) == 0 {
		return newCommit{}, err
	}

	refused, err := t.repo.Stage(ctx, paths)
	if err != nil {
		return newCommit{}, err
	}
	for _, path := range slices.Sorted(maps.Keys(refused)) {
		if checkout.Look(filepath.Join(t.Dir, path)).Mode.IsDir() {
			continue // a folder has taken the place of a link, which its files replace
		}
		cause := fmt.Sprintf("was refused (%s)", text.Line(refused[path].Error(), maxListedPaths))
		r.reportUnfit(t, []string{path}, unfitness{cause: cause, advice: "Fix that, or list it in .gitignore"})
	}
	paths = without(paths, slices.Collect(maps.Keys(refused)))

	id, err := t.repo.Commit(ctx, status, paths, plan.message())
	if err != nil {
		return newCommit{}, err
	}
	r.forgetLeftovers(t, paths)
	if id == "" {
		return newCommit{}, nil
	}
	return newCommit{id: id, paths: paths}, nil
}

// askHooks returns the paths that the pre-commit hooks leave in a commit. They are
// not asked about an empty one.
func (r *run) askHooks(ctx context.Context, t *tree, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	pending := &boucle.PendingCommit{Tree: t.WorkTree, Paths: paths}
	r.it.Pending = pending
	defer func() { r.it.Pending = nil }()
	if err := r.callHooks(ctx, boucle.StagePreCommit); err != nil {
		return nil, err
	}
	return cmp.Or(r.it.Pending, pending).Paths, nil
}

// workSubject makes a subject of the first line of the model's answer, or else
// of the iteration's id.
func workSubject(rec boucle.Record) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(rec.Answer), "\n")
	summary := text.Line(strings.TrimLeft(firstLine, "# "), maxSummary)
	return commitmsg.WorkSubject(cmp.Or(summary, rec.ID))
}

func (p commitPlan) message() string {
	iteration := commitmsg.Trailer{Key: commitmsg.IterationKey, Value: p.record.ID}
	if p.record.Outcome == "" {
		return commitmsg.Message(p.subject, iteration)
	}
	return commitmsg.Message(p.subject,
		iteration,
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
	case usage.EstimatedUSD > 0:
		return fmt.Sprintf("%.4f estimated", usage.CostUSD+usage.EstimatedUSD)
	case usage.CostUSD == 0:
		return "unknown"
	default:
		return fmt.Sprintf("%.4f or more", usage.CostUSD)
	}
}
