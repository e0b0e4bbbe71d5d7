package github_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

// idleCalls returns the requests of an idle run that follows another.
func (r *rig) idleCalls() []string {
	r.idle()
	r.hub.TakeCalls()
	r.idle()
	return r.hub.TakeCalls()
}

func TestAnIdleRunAsksOnlyWhetherAnythingHasChanged(t *testing.T) {
	t.Parallel()
	const forTheList, forEachInReview = 1, 8
	r := newRig(t, setup{})
	r.hub.AddHistory("app", "boucle", 10_000)
	testenv.Equal(t, "requests with no task", len(r.idleCalls()), forTheList)

	issue, pull := r.inReview()
	r.hub.Review(pull.Number, "ada", "COMMENTED", "Why?")
	r.hub.Edit(r.onLine(pull, "ada", 1, "Trim it"), "ada", "Trim it.")
	r.work(issue, finishes())
	calls := r.idleCalls()
	testenv.Equal(t, "requests with one in review", len(calls), forTheList+forEachInReview)
	for _, call := range calls {
		testenv.Contains(t, call, "304 GET")
	}

	r.hub.Close(pull.Number, "merge")
	r.idle()
	testenv.Equal(t, "requests after the merge", len(r.idleCalls()), forTheList)
	testenv.Equal(t, "tokens", len(r.hub.Tokens), 1)
}

// BenchmarkIdleRun compares idle runs with five pull requests in review, without a history and with one.
func BenchmarkIdleRun(b *testing.B) {
	const inReview, closedIssues = 5, 10_000
	var rigs [2]*rig
	for i := range rigs {
		rigs[i] = newRig(b, setup{})
		rigs[i].hub.AddHistory("app", "boucle", i*closedIssues)
		for range inReview {
			rigs[i].inReview()
		}
		rigs[i].idleCalls()
	}
	var elapsed [2]time.Duration
	var requests [2]int
	counted := 0
	for b.Loop() {
		for i, r := range rigs {
			start := time.Now()
			r.idle()
			elapsed[i] += time.Since(start)
			calls := r.hub.TakeCalls()
			requests[i] += len(calls)
			counted += len(slices.DeleteFunc(calls, func(call string) bool { return strings.HasPrefix(call, "304") }))
		}
	}
	b.ReportMetric(float64(requests[1])/float64(b.N), "requests/run")
	b.ReportMetric(float64(counted)/float64(b.N), "counted/run")
	b.ReportMetric(float64(requests[1])/float64(requests[0]), "requests-ratio")
	b.ReportMetric(float64(elapsed[1])/float64(elapsed[0]), "time-ratio")
}

func TestACommentAfterAFullPageIsFound(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	for range 100 {
		r.hub.Comment(pull.Number, "eve", "+1")
	}
	r.idle()
	r.hub.Comment(pull.Number, "ada", "On the second page.")
	r.hasWords(r.work(issue, finishes()), "On the second page.", "trusted")
	r.idle()
	r.saidOnce(pull.Number)
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	t.Parallel()
	limits := map[string]struct {
		reach func(hub *standin.GitHub)
		wait  time.Duration
	}{
		"primary": {wait: 20 * time.Minute, reach: func(hub *standin.GitHub) {
			hub.Do(func() { hub.Remaining, hub.Reset = 0, time.Now().Add(20*time.Minute) })
		}},
		"secondary, with a time": {wait: 10 * time.Minute, reach: func(hub *standin.GitHub) {
			hub.Do(func() { hub.RetryAfter = "600" })
			hub.FailOnce("/issues", standin.RateLimit)
		}},
		"secondary, without one": {wait: time.Minute, reach: func(hub *standin.GitHub) {
			hub.FailOnce("/issues", standin.RateLimit)
		}},
	}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agenttest.WithFakeClock(t, func(t *testing.T) {
				r := newRig(t, setup{login: "ada"})
				issue := r.labelled("Light the lamp")
				limit.reach(r.hub)
				it := r.Run("skipped idle")
				testenv.Contains(t, problemsOf(it), "rate limit is reached")
				testenv.Equal(t, "it needs a person", it.Problems[0].NeedsPerson, false)

				time.Sleep(limit.wait - 10*time.Second)
				r.Run("skipped idle")
				testenv.Equal(t, "requests", r.hub.Requests(), 1)
				time.Sleep(10 * time.Second)
				r.work(issue, looptest.Step{})
			})
		})
	}
}

func TestTheWaitGrowsWhileASecondaryLimitLasts(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := newRig(t, setup{login: "ada"})
		r.hub.Fail(standin.RateLimit)
		for range 7 {
			r.Run("skipped idle")
			time.Sleep(time.Minute)
		}
		testenv.Equal(t, "requests, at 0, 1 and 3 minutes", r.hub.Requests(), 3)
	})
}

func TestWorkGoesOnWhileGitHubIsDown(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	waiting := r.labelled("Not begun")
	comment := r.onLine(pull, "ada", 2, "Say which oil.")
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure", Log: "##[error]No flame."})
	r.work(issue, looptest.Step{})

	r.hub.Fail(standin.Down)
	it := r.Run("failed push", replying(finishes("lamp.txt", "wick\nolive oil\n"), comment, "It says olive."))
	testenv.Equal(t, "the task", it.Task, "gh-1")
	r.hasWords(r.Model.Prompt(), "As soon as you can.", "trusted", "Say which oil.", "trusted", "No flame.", "fenced")
	calls := len(r.Model.Requests())
	r.Run("failed push")
	testenv.Equal(t, "calls for a task that has not begun", len(r.Model.Requests()), calls)

	r.hub.Fail(standin.None)
	r.work(waiting, looptest.Step{})
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "It says olive.")
	testenv.Contains(t, testenv.Git(t, r.hub.Dir("app"), "show", pull.Head+":lamp.txt"), "olive")
}

func TestADamagedCacheCostsOnlyRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	r.onLine(pull, "ada", 1, "Trim it.")
	r.work(issue, finishes())
	dir := filepath.Join(r.Open().Config.StateDir, layout.LocalDir, layout.GitHubCacheDir)
	files, err := os.ReadDir(dir)
	testenv.Must(t, err)
	for _, file := range files {
		testenv.Lacks(t, testenv.Read(t, dir, file.Name()), r.hub.Tokens[0].Value)
		testenv.Write(t, dir, file.Name(), "{")
	}
	r.idle()
	r.saidOnce(pull.Number)
	r.expect("gh-1:review")
}

func TestARepositoryThatHasMovedGoesOnWorking(t *testing.T) {
	t.Parallel()
	for _, owner := range []string{"acme", "umbrella"} {
		t.Run(owner, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, setup{})
			issue, pull := r.inReview()
			r.hub.Rename("app", owner, "lighthouse")
			r.hub.Expire()
			comment := r.onLine(pull, "ada", 1, "Trim it.")
			r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure", Log: "##[error]No flame."})
			testenv.Contains(t, r.work(issue, replying(finishes("lamp.txt", "Trim"), comment, "Trimmed.")), "No flame.")
			testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "Trimmed.")
			testenv.Contains(t, r.doctor(), "warning: acme/app is now "+owner+"/lighthouse")

			r.work(r.labelled("Another"), finishes("other.txt", "Done"))
			r.hub.Close(pull.Number, "squash")
			r.idle()
			r.expect("gh-1:done gh-3:review")
		})
	}
}

// doctor returns the findings about GitHub that are not well.
func (r *rig) doctor() string {
	var lines []string
	for _, finding := range r.Open().Check(r.t.Context(), boucle.ScopeServices) {
		if finding.Level != boucle.LevelOK && strings.HasPrefix(finding.Area, "GitHub") {
			lines = append(lines, fmt.Sprintf("%s: %s", finding.Level, finding.Message))
		}
	}
	return strings.Join(lines, "\n")
}

func TestDoctorNamesWhatTheAppLacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	testenv.Contains(t, r.doctor(), `warning: acme/app has no label "boucle"`)
	r.labelled("Light the lamp")
	testenv.Equal(t, "findings", r.doctor(), "")
	testenv.Equal(t, "permissions", fmt.Sprint(r.hub.Tokens[0].Permissions),
		"map[actions:read checks:read contents:write issues:write pull_requests:write statuses:read]")

	r.hub.Do(func() {
		r.hub.Granted["issues"] = "read"
		delete(r.hub.Granted, "statuses")
	})
	testenv.Contains(t, r.doctor(), "error: ", "grant the app the permissions issues:write, statuses:read")
	for _, call := range r.hub.TakeCalls() {
		isHarmless := strings.Contains(call, http.MethodGet) || strings.HasSuffix(call, "graphql") ||
			strings.HasSuffix(call, "access_tokens")
		testenv.Equal(t, call+" is harmless", isHarmless, true)
	}
	testenv.Absent(t, r.Open().Config.StateDir)
}

func TestDoctorNamesWhatATokenLacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{login: "ada"})
	r.hub.Label(r.hub.OpenIssue("app", "eve", "Mine", ""), "eve", "boucle")
	r.hub.Do(func() { r.token.Scopes = "gist, public_repo" })
	testenv.Contains(t, r.doctor(), `lacks the scope "repo"`, "issues/1 is no task, since eve put the label on")

	// A fine-grained token has no scopes, and cannot be given the permission for checks.
	r.hub.Do(func() {
		r.token.Scopes = ""
		delete(r.token.Permissions, "checks")
	})
	testenv.Contains(t, r.doctor(), "the permission checks:read", "use a GitHub App or a classic token")
	testenv.Lacks(t, r.doctor(), "scope")
}
