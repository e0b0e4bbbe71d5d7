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
	testenv.Equal(t, "the clone was checked and pushed", record.Pushes[0].Sent, true)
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
	issue := tracker.AddIssue("Add a greeting to the lock package", "delegate", "agent")
	repoURL := hub.Repo("boucle")
	testenv.Git(t, hub.Dir("boucle"), "fetch", "--update-shallow", testenv.Root(), "HEAD:refs/heads/main")
	hub.Protect("boucle", "GH006")
	a.env = append(a.env, testenv.GoEnv(t)...)
	a.env = append(a.env,
		"SELFBUILD_TESTS=./lock",
		"GITHUB_APP_ID=7",
		"GITHUB_APP_KEY_FILE="+hub.KeyFile,
		"GITHUB_URL="+repoURL,
		"NTFY_URL="+inbox.URL+"/topic",
		"LINEAR_URL="+tracker.URL,
		"LINEAR_CLIENT_ID="+standin.LinearClientID,
		"LINEAR_CLIENT_SECRET="+standin.LinearClientSecret,
	)
	home := filepath.Join(a.home, "selfbuild")
	selfbuild := example(t, a, "selfbuild")
	selfbuild.boucle("setup", home, "--from", hub.Dir("boucle"))
	selfbuild.dir = filepath.Join(home, "agent")

	// run returns the prompt of an iteration that must end as want.
	run := func(want string, turns ...turn) string {
		t.Helper()
		model.Then(turns...)
		selfbuild.run(want)
		return model.Take()[0]
	}
	const lesson = "go vet checks printf verbs, so a greeting in the lock package needs %s."
	file := filepath.Join(home, "boucle/lock/greet.go")

	prompt := run("failed verify",
		write("Write", file, faultyGreeting),
		turn{
			Tool:  "mcp__boucle__linear_comment",
			Input: `{"issue":"` + issue + `","text":"The greeting is in a pull request."}`,
		},
	)
	testenv.Contains(t, prompt, "Linear issue "+issue, "Add a greeting")
	testenv.Equal(t, "what went out before the checks passed", len(hub.Pulls)+len(tracker.Comments()), 0)

	prompt = run("ok",
		turn{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, file)},
		turn{Tool: "Edit", Input: fmt.Sprintf(`{"file_path":%q,"old_string":"%%d","new_string":"%%s"}`, file)},
		turn{Tool: "mcp__boucle__broca_remember", Input: `{"content":"` + lesson + `"}`},
	)
	testenv.Contains(t, prompt, "failed (verify)", "go vet", "lock/greet.go", "wrong type string")

	testenv.Contains(t, run("ok"), lesson)
	testenv.Equal(t, "pull requests", len(hub.Pulls), 1)
	testenv.Contains(t, testenv.Git(t, hub.Dir("boucle"), "diff", "main", hub.Pulls[0].Head), `"Hello, %s"`)
	testenv.Equal(t, "replies", fmt.Sprint(tracker.Comments()),
		"["+issue+" - agent: The greeting is in a pull request.]")
	testenv.Equal(t, "alerts", len(inbox.Take()), 0)

	hub.Fail(standin.Down)
	for range 3 {
		run("failed push")
	}
	testenv.Contains(t, inbox.Take()[0].Body, "boucle was not pushed")
}
