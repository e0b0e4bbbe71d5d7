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

type scratch struct{ *testing.M }

func (s scratch) Run() int { return testenv.Main(s.M) }

func TestMain(m *testing.M) {
	testscript.Main(scratch{m}, map[string]func(){
		"boucle": func() { cli.Main(cli.Options{}) },
		"claude": claude,
	})
}

// claude stands in for that CLI: it runs $WORK/MODEL.sh, whose output is its answer.
func claude() {
	if os.Args[1] == "auth" {
		return
	}
	cmd := exec.Command("sh", filepath.Join(os.Getenv("HOME"), "..", os.Args[slices.Index(os.Args, "--model")+1]+".sh"))
	cmd.Stdin, cmd.Env = os.Stdin, append(os.Environ(), "ARGS="+strings.Join(os.Args, " "), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	answer, _ := json.Marshal(strings.TrimSpace(string(out)))
	fmt.Printf(`{"type":"result","is_error":%v,"result":%s,"total_cost_usd":0.25}`+"\n", err != nil, answer)
	syscall.Exit(0) // without the race detector's pause
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			linear, late := standin.NewLinear(t), standin.NewLate(t)
			comment := linear.AddComment(linear.AddIssue("Mend the lamp", "assignee", "ada"), "", "eve", "Is it lit?", 48*time.Hour)
			env.Vars = append(env.Vars, "HOME="+env.WorkDir+"/home", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0", "AGENTS="+testenv.Root()+"/internal/testkit/testenv/testdata/agents",
				"LINEAR="+linear.URL, "LINEAR_KEY="+standin.LinearKey, "COMMENT="+comment, "LATE="+late.URL, "LATE_KEY="+standin.LateKey)
			env.Values["sent"] = func() []string { return slices.Concat(linear.Issues(), linear.Comments(), late.Posts()) }
			return os.Mkdir(env.WorkDir+"/home", 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE PROGRAM ARGS... is exec, for a particular exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v", err)
				}
			},
			// expand FILE replaces the variables in it.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o666))
			},
			// capture NAME PATTERN sets a variable to a match in the last output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout")))
			},
			// sent prints what Linear and Late hold.
			"sent": func(ts *testscript.TestScript, _ bool, _ []string) {
				fmt.Fprintln(ts.Stdout(), strings.Join(ts.Value("sent").(func() []string)(), "\n"))
			},
		},
	})
}
