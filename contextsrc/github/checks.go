package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// basePatience is for how long a failure waits for the same check to finish on the base.
const basePatience = time.Hour

// checksOn returns the check runs and the statuses of a commit or a branch. A token that may not read
// one of the two still gets the other, beside the error.
func (c session) checksOn(ctx context.Context, ref string) ([]api.Check, error) {
	runs, runsErr := c.client.CheckRuns(ctx, ref)
	statuses, statusesErr := c.client.Statuses(ctx, ref)
	return append(runs, statuses...), cmp.Or(runsErr, statusesErr)
}

// lookAtChecks adds to v each check that fails on the head of a pull request.
func (c session) lookAtChecks(ctx context.Context, pr *api.PullRequest, v *view) error {
	onHead, headErr := c.checksOn(ctx, v.Head)
	failed := slices.DeleteFunc(onHead, func(check api.Check) bool { return !check.HasFailed() })
	if len(failed) == 0 {
		return headErr
	}
	// The check has run on a merge with the base as that was, and the base may have been broken or fixed since.
	onBaseThen, thenErr := c.checksOn(ctx, pr.GetBase().GetSHA())
	onBaseNow, nowErr := c.checksOn(ctx, "heads/"+pr.GetBase().GetRef())
	for _, err := range []error{thenErr, nowErr} {
		// What the token may not read on the base has not failed on the head either.
		if err != nil && !errors.Is(err, boucle.ErrAuth) {
			return err
		}
	}
	for _, check := range failed {
		failsToo := func(other api.Check) bool { return other.Name == check.Name && other.HasFailed() }
		isPending := func(other api.Check) bool { return other.Name == check.Name && other.Result == "" }
		key := "check-" + hashOf(check.Name, v.Head)
		switch {
		case slices.ContainsFunc(onBaseThen, failsToo) || slices.ContainsFunc(onBaseNow, failsToo):
			v.FailingOnBase = append(v.FailingOnBase, check.Name)
		case slices.ContainsFunc(onBaseThen, isPending) && storedtime.Age(check.Ended) < basePatience:
		case slices.ContainsFunc(v.Remarks, func(r remark) bool { return r.Key == key }):
			// One job often runs twice, for the push and for the pull request.
		default:
			v.Remarks = append(v.Remarks, remark{Kind: failedCheck, Key: key, Check: check})
		}
	}
	return headErr
}

func summarizeCheck(check api.Check) string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s\n%s\n%s", check.Name, check.Result, check.URL, check.Output))
}

// describeCheck returns all that is known of a failure. What cannot be had is left out, and a person is told why.
func (c session) describeCheck(ctx context.Context, check api.Check) string {
	paragraphs := []string{summarizeCheck(check)}
	add := func(what string, fetch func(context.Context, int64) (string, error)) {
		words, err := fetch(ctx, check.RunID)
		if err != nil {
			words = "[could not be read]"
		}
		if err != nil && !api.IsGone(err) { // logs expire
			report(c.it, fmt.Errorf("%s of a failed check could not be read: %w", strings.ToLower(what), err))
		}
		paragraphs = append(paragraphs, what+":\n"+words)
	}
	if check.HasAnnotations {
		add("The annotations", c.client.Annotations)
	}
	if check.HasLog {
		add("The log", c.client.FailingLog)
	}
	return strings.Join(paragraphs, "\n\n")
}
