package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// An agent is a folder with a home of its own, run in a clean environment.
type agent struct {
	t         testing.TB
	dir, home string
	binary    string
	env       []string
}

// newAgent makes a repository with that boucle.toml and further files.
func newAgent(t testing.TB, config string, files ...string) *agent {
	t.Helper()
	a := &agent{t: t, dir: testenv.Repo(t, append([]string{"boucle.toml", config, "goals/goal.md", "Keep the lighthouse lit.\n"}, files...)...), home: testenv.Dir(t), binary: testenv.Build(t, "cmd/boucle")}
	a.env = []string{"HOME=" + a.home, "PATH=" + a.home + "/bin:" + filepath.Dir(a.binary) + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "TMPDIR=" + testenv.Dir(t)}
	return a
}

// scripted makes an agent whose model is a shell script, with its home at $HOME.
func scripted(t testing.TB, model, config string, files ...string) *agent {
	t.Helper()
	a := newAgent(t, "[llm]\ncommand = ['model']\n"+config, files...)
	a.program("model", model)
	return a
}

func (a *agent) program(name, body string) { testenv.Script(a.t, a.home+"/bin", name, body) }

func (a *agent) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, args...)
	cmd.Dir, cmd.Env = a.dir, slices.Clone(a.env)
	return cmd
}

// try runs boucle, and returns its standard output, standard error and exit code.
func (a *agent) try(args ...string) (string, string, int) {
	var stdout, stderr strings.Builder
	cmd := a.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		a.t.Fatal(err)
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

func (a *agent) boucle(args ...string) string {
	a.t.Helper()
	stdout, stderr, code := a.try(args...)
	if code != 0 {
		a.t.Fatalf("boucle %s: exit code %d\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

// run runs an iteration, which must end as want, such as "ok" or "failed verify".
func (a *agent) run(want string) boucle.Record {
	a.t.Helper()
	stdout, stderr, code := a.try("run", "--json")
	var rec boucle.Record
	if err := json.Unmarshal([]byte(stdout), &rec); err != nil || outcome(rec) != want || (code == 1) != (rec.Outcome == boucle.OutcomeFailed) {
		a.t.Fatalf("want %s, got exit code %d\n%s%s", want, code, stdout, stderr)
	}
	return rec
}

func outcome(rec boucle.Record) string {
	return strings.TrimSpace(string(rec.Outcome) + " " + string(rec.Reason))
}

func decode[T any](t testing.TB, data string) (v T) {
	t.Helper()
	testenv.Must(t, json.Unmarshal([]byte(data), &v))
	return v
}

// records returns all of them, newest first.
func (a *agent) records() []boucle.Record {
	return decode[[]boucle.Record](a.t, a.boucle("log", "--json", "--count", "60000"))
}

func (a *agent) stateDir() string {
	return decode[struct {
		Dir string `json:"state_dir"`
	}](a.t, a.boucle("status", "--json")).Dir
}

func (a *agent) git(args ...string) string {
	a.t.Helper()
	return testenv.Git(a.t, a.dir, args...)
}

// start starts an iteration, and waits until it has written that file in the home.
func (a *agent) start(file string, args ...string) *exec.Cmd {
	a.t.Helper()
	cmd := a.command(append([]string{"run"}, args...)...)
	testenv.Must(a.t, cmd.Start())
	a.t.Cleanup(func() { _ = cmd.Process.Kill() })
	testenv.Eventually(a.t, file, func() bool { return testenv.Read(a.t, a.home, file) != "" })
	return cmd
}
