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

// An agent is an agent folder with a home of its own, run in a clean environment.
//
// A test and its scripts talk through files in the home, since the loop would
// commit anything that they wrote in the agent folder.
type agent struct {
	t      testing.TB
	dir    string
	home   string
	binary string // the program that command starts
	env    []string
}

// newAgent makes a repository with that boucle.toml and further files, which
// are given as name, content, name, content…
func newAgent(t testing.TB, config string, files ...string) *agent {
	t.Helper()
	standardFiles := []string{
		"boucle.toml", config,
		"goals/goal.md", "Keep the lighthouse lit.\n",
	}
	home := testenv.Dir(t)
	binary := testenv.Build(t, "cmd/boucle")
	return &agent{
		t:      t,
		dir:    testenv.Repo(t, slices.Concat(standardFiles, files)...),
		home:   home,
		binary: binary,
		env: []string{
			"HOME=" + home,
			"PATH=" + home + "/bin:" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
			"GIT_CONFIG_NOSYSTEM=1",
			"TMPDIR=" + testenv.Dir(t),
		},
	}
}

// scripted makes an agent whose model is a shell script.
func scripted(t testing.TB, model, config string, files ...string) *agent {
	t.Helper()
	a := newAgent(t, "[llm]\ncommand = ['model']\n"+config, files...)
	a.program("model", model)
	return a
}

// program puts a shell script first on the agent's PATH.
func (a *agent) program(name, body string) {
	a.t.Helper()
	testenv.Script(a.t, a.home+"/bin", name, body)
}

// command prepares the agent's binary to run in the agent folder.
func (a *agent) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, args...)
	cmd.Dir = a.dir
	cmd.Env = slices.Clone(a.env)
	return cmd
}

// try runs the agent's binary, and returns its standard output, standard error and exit code.
func (a *agent) try(args ...string) (string, string, int) {
	a.t.Helper()
	var stdout, stderr strings.Builder
	cmd := a.command(args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		a.t.Fatalf("%s did not start: %v", a.binary, err)
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

// boucle runs the agent's binary, which must succeed, and returns its standard output.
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
	if err := json.Unmarshal([]byte(stdout), &rec); err != nil {
		a.t.Fatalf("want %s, got no record (%v) and exit code %d\n%s%s", want, err, code, stdout, stderr)
	}
	wantCode := 0
	if rec.Outcome == boucle.OutcomeFailed {
		wantCode = 1
	}
	if outcome(rec) != want || code != wantCode {
		a.t.Fatalf("want %s, got %s and exit code %d\n%s%s", want, outcome(rec), code, stdout, stderr)
	}
	return rec
}

// background starts cmd, and kills it at the end of the test if it still runs.
func (a *agent) background(cmd *exec.Cmd) {
	a.t.Helper()
	testenv.Must(a.t, cmd.Start())
	a.t.Cleanup(func() { _ = cmd.Process.Kill() })
}

// start starts "boucle run", and waits until a script has written that file in the home.
func (a *agent) start(file string, args ...string) *exec.Cmd {
	a.t.Helper()
	cmd := a.command(append([]string{"run"}, args...)...)
	a.background(cmd)
	testenv.Eventually(a.t, file, func() bool {
		// A shell creates the file before it writes to it.
		return testenv.Exists(a.t, a.home, file) && testenv.Read(a.t, a.home, file) != ""
	})
	return cmd
}

// records returns every record, newest first.
func (a *agent) records() []boucle.Record {
	a.t.Helper()
	const moreThanAnyTestMakes = "60000"
	return decode[[]boucle.Record](a.t, a.boucle("log", "--json", "--count", moreThanAnyTestMakes))
}

// lastRecord returns the newest record, and ends the test if there is none.
func (a *agent) lastRecord() boucle.Record {
	a.t.Helper()
	records := a.records()
	if len(records) == 0 {
		a.t.Fatal("no iteration was recorded")
	}
	return records[0]
}

// stateDir returns the agent's state folder.
func (a *agent) stateDir() string {
	a.t.Helper()
	type status struct {
		StateDir string `json:"state_dir"`
	}
	dir := decode[status](a.t, a.boucle("status", "--json")).StateDir
	if dir == "" {
		a.t.Fatal("the status names no state folder")
	}
	return dir
}

// git runs git in the agent folder.
func (a *agent) git(args ...string) string {
	a.t.Helper()
	return testenv.Git(a.t, a.dir, args...)
}

// outcome returns how an iteration ended, such as "ok" or "failed verify".
func outcome(rec boucle.Record) string {
	return strings.TrimSpace(string(rec.Outcome) + " " + string(rec.Reason))
}

func decode[T any](t testing.TB, data string) T {
	t.Helper()
	var value T
	testenv.Must(t, json.Unmarshal([]byte(data), &value))
	return value
}
