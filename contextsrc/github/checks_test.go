package github_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var longLog = "##[group]Run actions/checkout@v5\nFetching the repository\n##[group]Run go test ./...\n" +
	"\x1b[31m--- FAIL: TestFlame\x1b[0m\n    lamp_test.go:9: no flame\n" +
	strings.Repeat("ok  \texample.com/other\t0.01s\n", 20_000) +
	"FAIL\n##[error]Process completed with exit code 1.\nPost job cleanup.\n"

func TestAFailedCheckGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test"})
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "deploy", IsStatus: true})
	for _, result := range []string{"success", "cancelled", "skipped", "neutral", "action_required"} {
		r.hub.SetCheck("app", pull.Head, standin.Check{Name: result, Result: result})
	}
	r.idle()

	annotations := []string{"No wick.", "No oil."}
	failure := standin.Check{Name: "test", Result: "failure", Log: longLog, Annotations: annotations}
	status := standin.Check{Name: "deploy", IsStatus: true, Result: "error", Summary: "No room."}
	r.hub.SetCheck("app", pull.Head, failure)
	r.hub.SetCheck("app", pull.Head, status)
	prompt := r.work(issue, finishes("lamp.txt", "Second try"))
	r.hasWords(prompt, "test: failure", "fenced", "main.go:2: failure: No oil.", "fenced",
		"\n--- FAIL: TestFlame\n    lamp_test.go:9: no flame", "fenced", "exit code 1", "fenced",
		"deploy: error", "fenced", "No room.", "fenced", "Fetching the repository", "absent", "cleanup", "absent")
	testenv.Equal(t, "the prompt is short", len(prompt) < 15_000, true)
	testenv.Equal(t, "downloads", r.hub.Logs().Requests(), 1)
	r.idle() // the failure is that of an earlier head

	// A failure that the model leaves as it is does not come back, not even after a second run of the check.
	r.hub.SetCheck("app", pull.Head, failure)
	testenv.Equal(t, "comments", len(r.said(pull.Number)), 0)
	r.work(issue, finishes())
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test"})
	r.idle()
	r.hub.SetCheck("app", pull.Head, failure)
	r.idle()
	testenv.Contains(t, r.saidOnce(pull.Number), `Still failing on pull request #2: "test"`, "has changed nothing")
}

func TestACheckThatFailsOnTheBaseIsReportedAndNotChased(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	r.idle()
	r.Inbox.Take()
	r.hub.SetCheck("app", "main", standin.Check{Name: "lint"})
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "lint", Result: "failure"})
	r.idle() // it is still running on the base
	r.Alerted()

	r.hub.SetCheck("app", "main", standin.Check{Name: "lint", Result: "failure"})
	r.idle()
	r.idle()
	r.Alerted("fails on its base too: lint")
	testenv.Contains(t, r.saidOnce(pull.Number), `"lint" fails`, "on its base branch too")

	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "timed_out"})
	r.hasWords(r.work(issue, finishes("lamp.txt", "Quick")), "test: timed_out", "fenced", "lint: failure", "absent")
	r.saidOnce(pull.Number)
}

func TestAMissingPermissionCostsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.hub.Do(func() { delete(r.hub.Granted, "actions") })
	issue, pull := r.inReview()
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure", Log: longLog})
	it := r.Run("ok", finishes("lamp.txt", "Second try"))
	testenv.Contains(t, problemsOf(it), "the log of a failed check", "the permission actions:read")
	testenv.Contains(t, r.Model.Prompt(), "test: failure", "[could not be read]")

	r.hub.Do(func() { delete(r.hub.Granted, "checks") })
	r.hub.Expire()
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "deploy", IsStatus: true, Result: "failure"})
	r.hub.Comment(pull.Number, "ada", "Say which oil.")
	testenv.Contains(t, problemsOf(r.Run("ok", finishes())), "the permission checks:read")
	r.hasWords(r.Model.Prompt(), "Say which oil.", "trusted", "deploy: failure", "fenced")

	testenv.Equal(t, "tokens", len(r.hub.Tokens), 2)

	r.hub.Do(func() { r.hub.Granted["checks"] = "read" })
	r.hub.Expire()
	r.idle()
	r.expect(fmt.Sprintf("gh-%d:review", issue))
}

func TestOnlyTheNewestRunOfEachJobCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	job := func(branch string, suite, workflow int, result string) {
		r.hub.SetCheck("app", branch,
			standin.Check{Name: "test", Result: result, Log: "Output", Suite: suite, Workflow: workflow})
	}
	job(pull.Head, 1, 1, "failure")
	job(pull.Head, 2, 1, "success")
	r.idle()

	job("main", 3, 2, "failure")
	job("main", 4, 2, "success")
	job(pull.Head, 5, 2, "failure")
	job(pull.Head, 6, 1, "success")
	r.hasWords(r.work(issue, finishes()), "test: failure", "fenced")
}
