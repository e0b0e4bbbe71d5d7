package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
	"github.com/boucle-go/boucle/loop/tasks"
)

// tinySelfbuild returns the selfbuild program in a tiny Go repository, with a
// model that does nothing, and the folder that is to be its home.
func tinySelfbuild(t *testing.T) (selfbuild *agent, home string) {
	a := newAgent(t, "", "go.mod", "module tiny\n", "tiny.go", "package tiny\n")
	a.program("claude", `echo '{"type":"result","result":"Nothing to do."}'`)
	a.env = append(a.env, testenv.GoEnv(t)...)
	return example(t, a, "selfbuild"), filepath.Join(a.home, "selfbuild")
}

func TestSelfbuildSchedulesItself(t *testing.T) {
	t.Parallel()
	selfbuild, home := tinySelfbuild(t)
	selfbuild.program("crontab", crontab)
	testenv.Write(t, selfbuild.home, "crontab", "")
	selfbuild.boucle("setup", home)
	selfbuild.dir = filepath.Join(home, "agent")
	testenv.Contains(t, selfbuild.boucle("status"), "Alerts: off", "Linear: off", "Pull requests: off")

	selfbuild.boucle("schedule", "--method", "cron")
	lines := strings.Split(testenv.Read(t, selfbuild.home, "crontab"), "\n")
	testenv.Contains(t, lines[0], "-59/30", selfbuild.binary)
	testenv.Must(t, runAsCron(cronCommand(t, lines[0])))
	testenv.Must(t, runAsCron(cronCommand(t, lines[1])))

	record := selfbuild.lastRecord()
	testenv.Equal(t, "outcome", outcome(record), "ok")
	testenv.Equal(t, "its task", record.Task, "01-docs")
}

func TestSelfbuildKeepsTheFirstReleasesCommandLineAndState(t *testing.T) {
	t.Parallel()
	selfbuild, home := tinySelfbuild(t)
	dir := filepath.Join(home, "agent")
	testenv.Write(t, dir, "system-prompt.md", "You maintain Boucle.")
	older, err := loop.New(loop.Config{Dir: dir, StateDir: filepath.Join(home, "state"), Runner: looptest.Script()})
	testenv.Must(t, err)
	testenv.Must(t, older.Pause(time.Time{}))

	testenv.Contains(t, selfbuild.boucle("-home", home, "-tests", "."), "skipped (paused)")

	testenv.Absent(t, home, "state")
	testenv.Equal(t, "identity", testenv.Read(t, dir, "system-prompt.md"), "You maintain Boucle.")
}

func TestSelfbuildsFirstCommandLineStillMakesAnAgentThatEditsAClone(t *testing.T) {
	t.Parallel()
	selfbuild, home := tinySelfbuild(t)
	selfbuild.boucle("-home", home, "-tests", ".")
	selfbuild.boucle("setup", home)
	selfbuild.dir = filepath.Join(home, "agent")
	testenv.Equal(t, "the clone was checked and pushed", selfbuild.lastRecord().Pushes[0].Sent, true)
	testenv.Equal(t, "its task", selfbuild.run("ok").Task, "")
}

const faultyGreeting = `package lock

import "fmt"

// Greet greets.
func Greet(name string) string { return fmt.Sprintf("Hello, %d", name) }
`

func TestSelfbuildWithRealClaude(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	hub := standin.NewGitHub(t)
	tracker := standin.NewLinear(t)
	inbox := standin.NewInbox(t)
	repoURL := hub.Repo("boucle")
	testenv.Git(t, hub.Dir("boucle"), "fetch", "--update-shallow", testenv.Root(), "HEAD:refs/heads/main")
	hub.Protect("boucle", "GH006")
	a.env = append(a.env, testenv.GoEnv(t)...)
	a.env = append(a.env,
		"SELFBUILD_TESTS=./lock",
		"GITHUB_APP_ID=7",
		"GITHUB_APP_KEY_FILE="+hub.KeyFile,
		"GITHUB_URL="+repoURL,
		"GITHUB_OPERATORS=ada",
		"NTFY_URL="+inbox.URL+"/topic",
		"LINEAR_URL="+tracker.URL,
		"LINEAR_CLIENT_ID="+standin.LinearClientID,
		"LINEAR_CLIENT_SECRET="+standin.LinearClientSecret,
	)
	home := filepath.Join(a.home, "selfbuild")
	selfbuild := example(t, a, "selfbuild")
	selfbuild.boucle("setup", home, "--from", hub.Dir("boucle"))
	selfbuild.dir = filepath.Join(home, "agent")
	selfbuild.boucle("tasks", "drop", "01-docs")

	// run returns all that the model was sent in an iteration, which must end as want.
	run := func(want string, turns ...turn) string {
		t.Helper()
		model.Then(turns...)
		selfbuild.run(want)
		return strings.Join(model.Take(), "")
	}
	const file = "lock/greet.go"
	edit := func(old, words string) []turn {
		return []turn{
			{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, file)},
			{Tool: "Edit", Input: fmt.Sprintf(`{"file_path":%q,"old_string":%q,"new_string":%q}`, file, old, words)},
			done("Add a greeting", "It greets by name."),
		}
	}

	issue := hub.OpenIssue("boucle", "ada", "Add a greeting to the lock package", "")
	testenv.Equal(t, "what is sent before the label", run("skipped idle"), "")
	hub.Label(issue, "ada", "boucle")
	sent := run("failed verify", write("Write", file, faultyGreeting), done("Add a greeting", "It greets."))
	testenv.Contains(t, sent, "Task gh-1", "Add a greeting to the lock package")
	testenv.Equal(t, "pull requests before the checks have passed", len(hub.Pulls), 0)

	const lesson = "go vet checks printf verbs, so a greeting in the lock package needs %s."
	remember := turn{Tool: "mcp__boucle__broca_remember", Input: `{"content":"` + lesson + `"}`}
	testenv.Contains(t, run("ok", append(edit("%d", "%s"), remember)...), "go vet", "wrong type string")
	pull := hub.Pulls[0]
	testenv.Contains(t, pull.Body, "Closes #1", "It greets by name.")

	hub.SetCheck("boucle", pull.Head, standin.Check{Name: "lint"})
	testenv.Equal(t, "what is sent for a pending check", run("skipped idle"), "")
	const log = "##[group]Run lint\nlock/greet.go:5: the comment says nothing\n##[error]Exit 1\n"
	hub.SetCheck("boucle", pull.Head, standin.Check{Name: "lint", Result: "failure", Log: log})
	sent = run("ok", edit("Greet greets.", "Greet returns a greeting for name.")...)
	testenv.Contains(t, sent, "the comment says nothing", lesson)
	hub.SetCheck("boucle", pull.Head, standin.Check{Name: "lint", Result: "success"})

	comment := hub.CommentOnLines(pull.Number, "ada", file, 6, 6, "Make it Ahoy.")
	reply := turn{
		Tool:  "mcp__boucle__github_reply",
		Input: fmt.Sprintf(`{"comment":%q,"text":"It is."}`, comment.Ref()),
	}
	testenv.Contains(t, run("ok", append(edit("Hello", "Ahoy"), reply)...), "lock/greet.go, line 6", "Make it Ahoy.")
	answers := hub.Posted(pull.Number)
	testenv.Equal(t, "answers", len(answers), 1)
	testenv.Contains(t, answers[0].Body, "It is.")

	hub.Close(pull.Number, "squash and delete")
	for range 3 {
		testenv.Equal(t, "what an idle agent sends", run("skipped idle"), "")
	}
	testenv.Contains(t, testenv.Git(t, hub.Dir("boucle"), "show", "main:"+file), "a greeting for name", `"Ahoy, %s"`)
	testenv.Equal(t, "the task", selfbuild.task("gh-1").State, tasks.Done)
	testenv.Equal(t, "the issue is closed", hub.Issues[0].Closed, true)
	testenv.Equal(t, "pull requests", len(hub.Pulls), 1)

	// An issue on Linear is a task too, and an outage of GitHub raises the alarm.
	ticket := tracker.AddIssue("Greet the crew", "delegate", "agent")
	testenv.Contains(t, run("ok", edit("Ahoy", "Ahoy there")[:2]...), "Task "+ticket, "Greet the crew")
	inbox.Take()
	hub.Fail(standin.Down)
	run("failed push", done("Greet the crew", "It says there."))
	run("failed push")
	run("failed push")
	testenv.Contains(t, inbox.Take()[0].Body, "was not pushed")
	hub.Fail(standin.None)
	run("skipped idle")
	testenv.Contains(t, tracker.Comments()[0], "ready for review", "/pull/3")
}
