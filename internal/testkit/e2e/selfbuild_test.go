package e2e

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestSelfbuildSaysWhatIsOff(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "", "go.mod", "module tiny\n", "tiny.go", "package tiny\n")
	a.program("claude", `echo '{"type":"result","result":"Nothing to do."}'`)
	a.env = append(a.env, testenv.GoEnv(t)...)
	_, stderr, code := example(t, a, "selfbuild").try("-home", a.home+"/selfbuild")
	testenv.Contains(t, stderr, "Linear: off", "Pull requests: off", "Alerts: off", "iteration ok")
	testenv.Equal(t, "exit code", code, 0)
}

func TestSelfbuildWithRealClaude(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	hub, tracker, inbox := standin.NewGitHub(t), standin.NewLinear(t), standin.NewInbox(t)
	issue := tracker.AddIssue("Add a greeting to the lock package", "delegate", "agent")
	a.env = append(append(a.env, testenv.GoEnv(t)...), "GITHUB_APP_ID=7", "GITHUB_APP_KEY_FILE="+hub.KeyFile, "GITHUB_URL="+hub.Repo("boucle"), "NTFY_URL="+inbox.URL+"/topic",
		"LINEAR_URL="+tracker.URL, "LINEAR_CLIENT_ID="+standin.LinearClientID, "LINEAR_CLIENT_SECRET="+standin.LinearClientSecret)
	testenv.Git(t, hub.Dir("boucle"), "fetch", "--update-shallow", testenv.Root(), "HEAD:refs/heads/main")
	hub.Protect("boucle", "GH006")
	home, selfbuild := a.home+"/selfbuild", example(t, a, "selfbuild")
	run := func(want int, turns ...turn) (prompt string) {
		model.Then(turns...)
		if _, stderr, code := selfbuild.try("-home", home, "-from", hub.Dir("boucle"), "-tests", "./lock"); code != want {
			t.Fatalf("exit code %d\n%s", code, stderr)
		}
		return model.Take()[0]
	}
	const lesson = "go vet checks printf verbs, so a greeting in the lock package needs %s."
	file := home + "/boucle/lock/greet.go"

	testenv.Contains(t, run(1,
		write("Write", file, "package lock\n\nimport \"fmt\"\n\n// Greet greets.\nfunc Greet(name string) string { return fmt.Sprintf(\"Hello, %d\", name) }\n"),
		turn{Tool: "mcp__boucle__linear_comment", Input: `{"issue":"` + issue + `","text":"The greeting is in a pull request."}`},
	), "Linear issue "+issue, "Add a greeting")
	testenv.Equal(t, "what went out before the checks passed", len(hub.Pulls)+len(tracker.Comments()), 0)

	testenv.Contains(t, run(0,
		turn{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, file)},
		turn{Tool: "Edit", Input: fmt.Sprintf(`{"file_path":%q,"old_string":"%%d","new_string":"%%s"}`, file)},
		turn{Tool: "mcp__boucle__broca_remember", Input: `{"content":"` + lesson + `"}`},
	), "failed (verify)", "go vet", "lock/greet.go", "wrong type string")

	testenv.Contains(t, run(0), lesson)
	testenv.Equal(t, "pull requests", len(hub.Pulls), 1)
	testenv.Contains(t, testenv.Git(t, hub.Dir("boucle"), "diff", "main", hub.Pulls[0].Head), `"Hello, %s"`)
	testenv.Equal(t, "replies", fmt.Sprint(tracker.Comments()), "["+issue+" - agent: The greeting is in a pull request.]")
	testenv.Equal(t, "alerts", len(inbox.Take()), 0)

	hub.Fail(standin.Down)
	for range 3 {
		run(1)
	}
	testenv.Contains(t, inbox.Take()[0].Body, "boucle was not pushed")
}
