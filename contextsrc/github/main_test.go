package github_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A rig is the agent "keeper" on the repository acme/app. Ada is its operator, and eve is a stranger.
type rig struct {
	*agenttest.Rig
	t   testing.TB
	hub *standin.GitHub
	// token is that of the person whose account the agent uses, or nil for the app.
	token *standin.Token
}

// A setup says how a rig differs from the usual one.
type setup struct {
	// login is the person whose token the agent has. The default is the GitHub App.
	login string
	// tables are added to boucle.toml.
	tables string
	// ownPullRequest has the agent edit a clone with the strategy "pull-request".
	ownPullRequest bool
	// verify is the repository's check.
	verify string
}

func newRig(t testing.TB, s setup) *rig {
	t.Helper()
	r := &rig{t: t, hub: standin.NewGitHub(t)}
	url := r.hub.Repo("app")
	clone := testenv.Repo(t, "README.md", "An app.\n")
	testenv.Git(t, clone, "push", "-q", r.hub.Dir("app"), "main")

	credential := fmt.Sprintf("[credentials.github]\ntype = 'github-app'\napp_id = %d\nprivate_key_file = %q\n",
		standin.AppID, r.hub.KeyFile)
	if s.login != "" {
		r.token = r.hub.PersonalToken(s.login)
		credential = agenttest.Secret(t, "github", r.token.Value)
	}
	keys := "strategy = 'per-task'\n"
	if s.ownPullRequest {
		keys = fmt.Sprintf("strategy = 'pull-request'\nedit = true\npath = %q\n", clone)
	}
	if s.verify != "" {
		keys += fmt.Sprintf("verify = %q\n", s.verify)
	}
	r.Rig = agenttest.New(t, fmt.Sprintf(`
[agent]
name = "keeper"
[github]
repo = "app"
label = "boucle"
operators = ["Ada", "reviewer[bot]"]
[[repos]]
name = "app"
url = %q
credential = "github"
%s%s
%s`, url, keys, credential, s.tables))
	return r
}

// labelled has ada open an issue and label it.
func (r *rig) labelled(title string) int {
	number := r.hub.OpenIssue("app", "ada", title, "As soon as you can.")
	r.hub.Label(number, "ada", "boucle")
	return number
}

// inReview takes a new issue as far as its pull request, which adds lamp.txt.
func (r *rig) inReview() (issue int, pull *standin.Pull) {
	r.t.Helper()
	issue = r.labelled("Light the lamp")
	r.work(issue, finishes("lamp.txt", "wick\noil\nflame\n"))
	return issue, r.lastPull()
}

func (r *rig) lastPull() *standin.Pull {
	var pull *standin.Pull
	r.hub.Do(func() { pull = r.hub.Pulls[len(r.hub.Pulls)-1] })
	return pull
}

// work runs an iteration that has to be on that issue and to end well, and returns its prompt.
func (r *rig) work(issue int, step looptest.Step) string {
	r.t.Helper()
	it := r.Run("ok", step)
	testenv.Equal(r.t, "the iteration's task", it.Task, fmt.Sprint("gh-", issue))
	testenv.Equal(r.t, "the problems", problemsOf(it), "")
	return r.Model.Prompt()
}

// idle runs an iteration that has to call no model, and to have no problem.
func (r *rig) idle() {
	r.t.Helper()
	testenv.Equal(r.t, "the problems", problemsOf(r.Run("skipped idle")), "")
}

// expect checks the list of tasks, which is given as "ID:STATE ID:STATE", by id.
func (r *rig) expect(want string) {
	r.t.Helper()
	all, err := r.Open().ListTasks(r.t.Context())
	testenv.Must(r.t, err)
	var got []string
	for _, status := range all {
		got = append(got, status.ID+":"+string(status.State))
	}
	slices.Sort(got)
	testenv.Equal(r.t, "the tasks", strings.Join(got, " "), want)
}

// said returns what the agent has written on an issue or a pull request, without the markers.
func (r *rig) said(number int) []string {
	var bodies []string
	for _, comment := range r.hub.Posted(number) {
		_, body, _ := strings.Cut(comment.Body, "\n")
		bodies = append(bodies, body)
	}
	return bodies
}

// saidOnce returns the agent's one comment on an issue or a pull request.
func (r *rig) saidOnce(number int) string {
	r.t.Helper()
	said := r.said(number)
	if len(said) != 1 {
		r.t.Fatalf("want one comment on #%d, got %q", number, said)
	}
	return said[0]
}

func (r *rig) head(pull *standin.Pull) string {
	return testenv.Git(r.t, r.hub.Dir("app"), "rev-parse", pull.Head)
}

// finishes returns a step that writes files, and calls task_done.
func finishes(files ...string) looptest.Step {
	return calling(agenttest.Writes(files...), "task_done", "title", "Light the lamp", "summary", "It burns.")
}

// calling returns step, which then also calls a tool. Its arguments are given as name, value, name, value…
func calling(step looptest.Step, tool string, args ...string) looptest.Step {
	object := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		object[pair[0]] = pair[1]
	}
	data, _ := json.Marshal(object) // strings always marshal
	step.Calls = append(step.Calls, looptest.Call{Tool: tool, Args: string(data)})
	return step
}

func replying(step looptest.Step, to *standin.Comment, words string) looptest.Step {
	return calling(step, "github_reply", "comment", to.Ref(), "text", words)
}

func problemsOf(it *boucle.Iteration) string {
	var texts []string
	for _, problem := range it.Problems {
		texts = append(texts, problem.Text)
	}
	return strings.Join(texts, "\n")
}

// trustOf says how a prompt has some words: "trusted", "fenced" or "absent".
func trustOf(prompt, words string) string {
	trust := "absent"
	before := ""
	parts := strings.Split(prompt, words)
	for _, part := range parts[:len(parts)-1] {
		before += part
		if strings.Count(before, "\n<untrusted-") == strings.Count(before, "\n</untrusted-") {
			return "trusted"
		}
		trust = "fenced"
	}
	return trust
}

// hasWords checks how a prompt has each of some words. They are given as words, trust, words, trust…
func (r *rig) hasWords(prompt string, pairs ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := trustOf(prompt, pair[0]); got != pair[1] {
			r.t.Fatalf("%q is %s, want %s, in:\n%s", pair[0], got, pair[1], prompt)
		}
	}
}
