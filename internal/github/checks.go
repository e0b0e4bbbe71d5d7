package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on what is told of one failed check.
const (
	maxOutputBytes     = 2000
	maxAnnotations     = 20
	maxAnnotationBytes = 400
)

// A Check is a check run or a commit status.
type Check struct {
	Name string `json:"name"`
	// Result is GitHub's word, such as "failure". It is empty while the check is pending.
	Result string    `json:"result"`
	Ended  time.Time `json:"ended"`
	URL    string    `json:"url"`
	// Output is the start of what the check says of itself.
	Output string `json:"output"`
	// RunID is zero for a commit status.
	RunID          int64 `json:"run_id"`
	HasAnnotations bool  `json:"has_annotations"`
	// HasLog says that it is a job of GitHub Actions, which has the id of its check run.
	HasLog bool `json:"has_log"`
}

// HasFailed is false for a check that was cancelled, or waits for a person, since no change of the code would help.
func (c Check) HasFailed() bool {
	return slices.Contains([]string{"failure", "error", "timed_out"}, c.Result)
}

// CheckRuns returns the latest of each on a commit or a branch.
func (c Client) CheckRuns(ctx context.Context, ref string) ([]Check, error) {
	open := func(page github.ListCheckRunsResults) []*github.CheckRun { return page.CheckRuns }
	runs, err := list(ctx, c, c.path("commits", ref, "check-runs"), nil, open)
	var checks []Check
	for _, run := range c.withoutSuperseded(ctx, runs) {
		output := run.GetOutput()
		words := strings.Join([]string{output.GetTitle(), output.GetSummary(), output.GetText()}, "\n")
		checks = append(checks, Check{
			Name:           run.GetName(),
			Result:         run.GetConclusion(),
			Ended:          run.GetCompletedAt().Time,
			URL:            run.GetHTMLURL(),
			Output:         text.Head(strings.TrimSpace(words), maxOutputBytes),
			RunID:          run.GetID(),
			HasAnnotations: output.GetAnnotationsCount() > 0,
			HasLog:         run.GetApp().GetSlug() == "github-actions",
		})
	}
	return checks, err
}

// withoutSuperseded keeps the newest run of each job. GitHub does that only within a check suite, and a
// workflow that is started again on the same commit has a new one.
func (c Client) withoutSuperseded(ctx context.Context, runs []*github.CheckRun) []*github.CheckRun {
	nameOf := func(run *github.CheckRun) string { return run.GetApp().GetSlug() + " " + run.GetName() }
	count := map[string]int{}
	for _, run := range runs {
		count[nameOf(run)]++
	}
	// Jobs of one name may be in different workflows, which is worth a request only if one has failed.
	var workflowOf map[int64]string
	isInDoubt := func(run *github.CheckRun) bool {
		return count[nameOf(run)] > 1 && Check{Result: run.GetConclusion()}.HasFailed()
	}
	if i := slices.IndexFunc(runs, isInDoubt); i >= 0 {
		workflowOf = c.workflowsBySuite(ctx, runs[i].GetHeadSHA())
	}
	jobOf := func(run *github.CheckRun) string { return nameOf(run) + " " + workflowOf[run.GetCheckSuite().GetID()] }
	newest := map[string]int64{}
	for _, run := range runs {
		newest[jobOf(run)] = max(newest[jobOf(run)], run.GetID())
	}
	return slices.DeleteFunc(runs, func(run *github.CheckRun) bool { return run.GetID() != newest[jobOf(run)] })
}

// workflowsBySuite names the workflow and the event of each check suite on a commit, as far as it can.
func (c Client) workflowsBySuite(ctx context.Context, commit string) map[int64]string {
	open := func(page github.WorkflowRuns) []*github.WorkflowRun { return page.WorkflowRuns }
	// Without the answer, the jobs of one name count as one.
	runs, _ := list(ctx, c, c.path("actions", "runs"), url.Values{"head_sha": {commit}}, open)
	workflows := map[int64]string{}
	for _, run := range runs {
		workflows[run.GetCheckSuiteID()] = fmt.Sprint(run.GetWorkflowID(), " ", run.GetEvent())
	}
	return workflows
}

// Statuses returns the latest commit status of each name on a commit or a branch.
func (c Client) Statuses(ctx context.Context, ref string) ([]Check, error) {
	open := func(page github.CombinedStatus) []*github.RepoStatus { return page.Statuses }
	statuses, err := list(ctx, c, c.path("commits", ref, "status"), nil, open)
	var checks []Check
	for _, status := range statuses {
		check := Check{
			Name:   status.GetContext(),
			URL:    status.GetTargetURL(),
			Output: text.Head(status.GetDescription(), maxOutputBytes),
		}
		if status.GetState() != "pending" {
			check.Result = status.GetState()
			check.Ended = status.GetUpdatedAt().Time
		}
		checks = append(checks, check)
	}
	return checks, err
}

// Annotations returns those of a check run, one on a line, with the failures first.
func (c Client) Annotations(ctx context.Context, runID int64) (string, error) {
	return CachedAt[string](ctx, "annotations", c.API, fmt.Sprint(runID)).Get(func() (string, error) {
		path := c.path("check-runs", fmt.Sprint(runID), "annotations")
		found, err := listArray[*github.CheckRunAnnotation](ctx, c, path, nil)
		var failures, others []string
		for _, a := range found {
			line := fmt.Sprintf("%s:%d: %s: %s %s",
				a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetTitle(), a.GetMessage())
			if a.GetAnnotationLevel() == "failure" {
				failures = append(failures, text.Line(line, maxAnnotationBytes))
			} else {
				others = append(others, text.Line(line, maxAnnotationBytes))
			}
		}
		lines := slices.Concat(failures, others)
		if len(lines) > maxAnnotations {
			lines = append(lines[:maxAnnotations], fmt.Sprintf("[%d more are left out]", len(found)-maxAnnotations))
		}
		return strings.Join(lines, "\n"), err
	})
}
