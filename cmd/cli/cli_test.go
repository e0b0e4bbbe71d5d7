package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boucle-go/boucle/cmd/cli"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// inScratchHome runs the tests through testenv.Main.
type inScratchHome struct{ *testing.M }

func (m inScratchHome) Run() int { return testenv.Main(m.M) }

func TestMain(m *testing.M) {
	testscript.Main(inScratchHome{m}, map[string]func(){
		"boucle":     func() { cli.Main(cli.Options{Version: "test"}) },
		"lighthouse": lighthouse,
		"claude":     claude,
	})
}

// claude stands in for that CLI: it runs $WORK/MODEL.sh, whose output is its answer.
func claude() {
	if os.Args[1] == "auth" {
		return
	}
	model := os.Args[slices.Index(os.Args, "--model")+1]
	cmd := exec.Command("sh", filepath.Join(os.Getenv("HOME"), "..", model+".sh"))
	cmd.Stdin = os.Stdin
	cmd.Env = append(os.Environ(), "ARGS="+strings.Join(os.Args, " "), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	answer, _ := json.Marshal(strings.TrimSpace(string(out))) // a string always marshals
	fmt.Printf(`{"type":"result","is_error":%v,"result":%s,"total_cost_usd":0.25}`+"\n", err != nil, answer)
	syscall.Exit(0) // without the race detector's pause
}

// services are the stand-ins of one script.
type services struct {
	linear *standin.Linear
	late   *standin.Late
	// hub is nil unless the script is about GitHub.
	hub *standin.GitHub
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUpScript(t, env) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"expand":  expand,
			"capture": capture,
			"sent":    printSent,
		},
	})
}

func setUpScript(t *testing.T, env *testscript.Env) error {
	s := services{linear: standin.NewLinear(t), late: standin.NewLate(t)}
	issue := s.linear.AddIssue("Fix the lamp", "assignee", "ada")
	comment := s.linear.AddComment(issue, "", "eve", "Is it lit?", 48*time.Hour)
	if filepath.Base(env.WorkDir) == "script-github" {
		s.hub = setUpGitHub(t, env)
	}
	env.Values["services"] = s
	env.Vars = append(env.Vars,
		"HOME="+env.WorkDir+"/home",
		"GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0",
		"AGENTS="+testenv.Root()+"/internal/testkit/testenv/testdata/agents",
		"LINEAR="+s.linear.URL,
		"LINEAR_KEY="+standin.LinearKey,
		"COMMENT="+comment,
		"LATE="+s.late.URL,
		"LATE_KEY="+standin.LateKey,
	)
	return os.Mkdir(env.WorkDir+"/home", 0o700)
}

func setUpGitHub(t *testing.T, env *testscript.Env) *standin.GitHub {
	hub := standin.NewGitHub(t)
	url := hub.Repo("app")
	testenv.Git(t, testenv.Repo(t, "README.md", "An app.\n"), "push", "-q", hub.Dir("app"), "main")
	hub.Label(hub.OpenIssue("app", "eve", "Light the lamp", ""), "ada", "boucle")
	hub.Label(hub.OpenIssue("app", "eve", "Paint it black", ""), "eve", "boucle")
	token := hub.PersonalToken("ada").Value
	testenv.Write(t, env.WorkDir, "token", token)
	env.Vars = append(env.Vars,
		"GITHUB="+url, "GITHUB_KEY="+token, "GITHUB_COMMENT="+hub.Comment(1, "eve", "When?").Ref())
	return hub
}

// exits is "exec" for a particular exit code: exits CODE PROGRAM ARGS...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v", err)
	}
}

// expand replaces the variables in a file: expand FILE
func expand(ts *testscript.TestScript, _ bool, args []string) {
	expanded := os.Expand(ts.ReadFile(args[0]), ts.Getenv)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(expanded), 0o666))
}

// capture sets a variable to a match in the last output: capture NAME PATTERN
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout"))
	if match == "" {
		ts.Fatalf("nothing matches %s", args[1])
	}
	ts.Setenv(args[0], match)
}

// printSent prints what the services hold.
func printSent(ts *testscript.TestScript, _ bool, _ []string) {
	s := ts.Value("services").(services)
	fmt.Fprintln(ts.Stdout(), strings.Join(slices.Concat(s.linear.Issues(), s.linear.Comments(), s.late.Posts()), "\n"))
	if s.hub == nil {
		return
	}
	s.hub.Do(func() {
		for _, comment := range s.hub.Comments {
			fmt.Fprintln(ts.Stdout(), comment.Body)
		}
	})
}
