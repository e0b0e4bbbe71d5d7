package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Check is a check run or a commit status.
type Check struct {
	Name string
	// Result is a conclusion or a state, such as "failure". It is empty while the check is pending.
	Result  string
	Summary string
	// IsStatus makes it a commit status, which has neither of the following.
	IsStatus bool
	// Annotations are messages, each on a line of main.go.
	Annotations []string
	// Log makes it a job of GitHub Actions. Its lines get their times.
	Log string
	// Suite is the run of a workflow that it belongs to, and Workflow says of which.
	Suite, Workflow int

	id           int64
	repo, commit string
	time         time.Time
}

// logSignature is what makes the address of a log work.
const logSignature = "c2lnbmVk"

// SetCheck gives the tip of a branch a check, in place of any of the same name in its suite.
func (g *GitHub) SetCheck(repo, branch string, check Check) {
	g.Do(func() {
		check.id = g.newID()
		check.repo = repo
		check.commit = g.tipOf(repo, branch)
		check.time = g.tick()
		g.checks = slices.DeleteFunc(g.checks, func(other *Check) bool {
			return other.commit == check.commit && other.Name == check.Name && other.Suite == check.Suite
		})
		g.checks = append(g.checks, &check)
	})
}

func (g *GitHub) checksOf(r *http.Request, areStatuses bool) (commit string, checks []*Check) {
	commit = r.PathValue("ref")
	if strings.HasPrefix(commit, "heads/") {
		commit = g.tipOf(r.PathValue("repo"), commit)
	}
	for _, check := range g.checks {
		if check.repo == r.PathValue("repo") && check.commit == commit && check.IsStatus == areStatuses {
			checks = append(checks, check)
		}
	}
	return commit, checks
}

// checkIn returns the check whose id is in the request's path. If it returns nil, it has refused the request.
func (g *GitHub) checkIn(w http.ResponseWriter, r *http.Request, name string) *Check {
	for _, check := range g.checks {
		if check.id == int64(numberIn(r, name)) {
			return check
		}
	}
	refuse(w, http.StatusNotFound, "Not Found")
	return nil
}

func (g *GitHub) listCheckRuns(w http.ResponseWriter, r *http.Request) {
	_, checks := g.checksOf(r, false)
	answer(w, http.StatusOK, object{"total_count": len(checks), "check_runs": pageOf(g, w, r, checks, g.describeRun)})
}

func (g *GitHub) describeRun(check *Check) object {
	output := object{"summary": check.Summary, "annotations_count": len(check.Annotations)}
	run := object{
		"id": check.id, "node_id": fmt.Sprint("CR_", check.id), "name": check.Name, "head_sha": check.commit,
		"status": "in_progress", "started_at": check.time, "app": g.describeApp("other-ci"),
		"output":      g.withLinks(withNulls(output, "title text"), "annotations_url"),
		"check_suite": object{"id": check.Suite}, "pull_requests": []object{},
	}
	withNulls(run, "conclusion completed_at external_id")
	if check.Result != "" {
		run["status"] = "completed"
		run["conclusion"] = check.Result
		run["completed_at"] = check.time
	}
	if check.Log != "" {
		run["app"] = g.describeApp("github-actions")
	}
	return g.withLinks(run, "url html_url details_url")
}

// serveStatus says "pending" for a commit that has no status at all, as GitHub does.
func (g *GitHub) serveStatus(w http.ResponseWriter, r *http.Request) {
	commit, checks := g.checksOf(r, true)
	describe := func(check *Check) object {
		status := object{
			"id": check.id, "node_id": fmt.Sprint("SC_", check.id), "context": check.Name,
			"state": cmp.Or(check.Result, "pending"), "description": check.Summary,
			"created_at": check.time, "updated_at": check.time,
		}
		return g.withLinks(status, "url target_url avatar_url")
	}
	state := "success"
	if len(checks) == 0 || slices.ContainsFunc(checks, func(c *Check) bool { return c.Result == "" }) {
		state = "pending"
	}
	if slices.ContainsFunc(checks, func(c *Check) bool { return c.Result == "failure" || c.Result == "error" }) {
		state = "failure"
	}
	combined := object{
		"state": state, "sha": commit, "total_count": len(checks), "statuses": pageOf(g, w, r, checks, describe),
		"repository": g.describeRepository(r.PathValue("repo")),
	}
	answer(w, http.StatusOK, g.withLinks(combined, "url commit_url"))
}

func (g *GitHub) listAnnotations(w http.ResponseWriter, r *http.Request) {
	check := g.checkIn(w, r, "check_run_id")
	if check == nil {
		return
	}
	describe := func(message string) object {
		line := slices.Index(check.Annotations, message) + 1
		annotation := object{
			"path": "main.go", "start_line": line, "end_line": line, "annotation_level": "failure", "message": message,
		}
		return g.withLinks(withNulls(annotation, "start_column end_column title raw_details"), "blob_href")
	}
	answer(w, http.StatusOK, pageOf(g, w, r, check.Annotations, describe))
}

func (g *GitHub) listWorkflowRuns(w http.ResponseWriter, r *http.Request) {
	checks := slices.DeleteFunc(slices.Clone(g.checks), func(check *Check) bool {
		return check.Log == "" || check.commit != r.URL.Query().Get("head_sha")
	})
	describe := func(check *Check) object {
		run := object{
			"id": check.id, "node_id": fmt.Sprint("WFR_", check.id), "run_number": 1, "display_title": "Checks",
			"check_suite_id": check.Suite, "workflow_id": check.Workflow, "event": "pull_request", "path": "ci.yml",
			"head_sha": check.commit, "pull_requests": []object{}, "created_at": check.time, "updated_at": check.time,
			"repository": g.describeRepository(check.repo), "head_repository": g.describeRepository(check.repo),
		}
		withNulls(run, "head_branch head_commit status conclusion")
		return g.withLinks(run, "url html_url jobs_url logs_url check_suite_url artifacts_url cancel_url rerun_url "+
			"workflow_url")
	}
	answer(w, http.StatusOK, object{"total_count": len(checks), "workflow_runs": pageOf(g, w, r, checks, describe)})
}

func (g *GitHub) redirectToLog(w http.ResponseWriter, r *http.Request) {
	if check := g.checkIn(w, r, "job_id"); check != nil {
		w.Header().Set("Location", fmt.Sprintf("%s/?job=%d&sig=%s", g.logs.URL, check.id, logSignature))
		w.WriteHeader(http.StatusFound)
	}
}

// serveLog is the store of the logs. It fails the test if it is shown a token.
func (g *GitHub) serveLog(w http.ResponseWriter, r *http.Request, _ []byte) {
	if r.Header.Get("Authorization") != "" || r.URL.Query().Get("sig") != logSignature {
		g.t.Errorf("the store of logs was asked with a token, or without its signature")
		http.Error(w, "AuthenticationFailed", http.StatusUnauthorized)
		return
	}
	g.Do(func() {
		for _, check := range g.checks {
			if fmt.Sprint(check.id) != r.URL.Query().Get("job") {
				continue
			}
			fmt.Fprint(w, "\uFEFF")
			for line := range strings.Lines(check.Log) {
				fmt.Fprint(w, check.time.Format("2006-01-02T15:04:05.0000000Z "), line)
			}
		}
	})
}

// Logs returns the store of the logs, which is a service of its own.
func (g *GitHub) Logs() *Server { return &g.logs }
