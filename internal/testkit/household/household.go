// Package household gives a test one user's home with several agents in it, and the
// command "serve" for them. All of it runs the real binary, on a scripted model.
package household

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// claude stands in for that CLI. It keeps its prompt and its environment, and runs the agent's script.
const claude = `
own="$HOME/models/$(basename "$BOUCLE_ROOT")"
cat > "$own.prompt"
env > "$own.env"
say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
await() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
answer=Done.
. "$own.sh"
printf '{"type":"result","result":"%s","total_cost_usd":0.25}\n' "$answer"`

// A Home is a user's home folder.
type Home struct {
	Dir string
	// Env is the environment of each command.
	Env []string
	// Late takes the agents' posts, which need approval.
	Late *standin.Late

	t      testing.TB
	binary string
}

// New returns a home without agents.
func New(t testing.TB) *Home {
	t.Helper()
	dir := testenv.Dir(t, "late-key", standin.LateKey)
	binary := testenv.Build(t, "cmd/boucle")
	testenv.Script(t, dir+"/bin", "claude", claude)
	return &Home{
		Dir: dir,
		Env: []string{
			"HOME=" + dir,
			"PATH=" + dir + "/bin:" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
			"GIT_CONFIG_NOSYSTEM=1",
			"TMPDIR=" + testenv.Dir(t),
		},
		Late:   standin.NewLate(t),
		t:      t,
		binary: binary,
	}
}

// Command prepares the binary to run in the home, which is in no agent's folder.
func (h *Home) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.binary, args...)
	cmd.Dir = h.Dir
	cmd.Env = slices.Clone(h.Env)
	return cmd
}

// Boucle runs a command that has to succeed, and returns its standard output.
func (h *Home) Boucle(args ...string) string {
	h.t.Helper()
	var stderr strings.Builder
	cmd := h.Command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("boucle %s: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

// Release ends a model's "await NAME".
func (h *Home) Release(name string) { testenv.Write(h.t, h.Dir, name, "") }

// An Agent is an agent folder in a [Home].
type Agent struct {
	Dir string

	home *Home
}

// Agent makes a repository with a goal, in a folder of that name. Config is added to its boucle.toml,
// and files are given as name, content, name, content… Its model changes nothing.
func (h *Home) Agent(folder, config string, files ...string) *Agent {
	h.t.Helper()
	config += "\n[late]\ncredential = 'late'\napi_url = '" + h.Late.URL + "'\naccounts = {twitter = 'A'}\n" +
		"[credentials.late]\ntype = 'file'\npath = '" + h.Dir + "/late-key'\n"
	a := &Agent{Dir: filepath.Join(h.Dir, "agents", folder), home: h}
	testenv.Write(h.t, a.Dir, "boucle.toml", config, "goals/goal.md", "Keep the lighthouse lit.\n")
	testenv.Write(h.t, a.Dir, files...)
	testenv.Git(h.t, a.Dir, "init", "-q")
	testenv.Git(h.t, a.Dir, "add", "-A")
	testenv.Git(h.t, a.Dir, "commit", "-qm", "Start")
	a.Model("")
	return a
}

// Model sets the shell lines that the model runs from now on. They may use "say WORDS",
// "await NAME" and "answer=WORDS".
func (a *Agent) Model(script string) { testenv.Write(a.home.t, a.home.Dir, a.own(".sh"), script+"\n") }

func (a *Agent) own(extension string) string { return "models/" + filepath.Base(a.Dir) + extension }

// Run runs one iteration, in which the model runs script. It does nothing in later ones.
func (a *Agent) Run(script string) boucle.Record {
	a.home.t.Helper()
	a.Model(script)
	defer a.Model("")
	stdout, _ := a.Command("run", "--json").Output() // a failed iteration has a record too
	var record boucle.Record
	testenv.Must(a.home.t, json.Unmarshal(stdout, &record))
	return record
}

// Command prepares a command for the agent.
func (a *Agent) Command(args ...string) *exec.Cmd {
	return a.home.Command(append([]string{"--root", a.Dir}, args...)...)
}

// Boucle runs a command for the agent that has to succeed, and returns its standard output.
func (a *Agent) Boucle(args ...string) string {
	a.home.t.Helper()
	return a.home.Boucle(append([]string{"--root", a.Dir}, args...)...)
}

// Prompt returns the last prompt that the model has had.
func (a *Agent) Prompt() string { return testenv.Read(a.home.t, a.home.Dir, a.own(".prompt")) }

// Environment returns the variables of the model's last call, one on each line.
func (a *Agent) Environment() string { return testenv.Read(a.home.t, a.home.Dir, a.own(".env")) }

// Records returns the latest hundred records, newest first.
func (a *Agent) Records() []boucle.Record {
	a.home.t.Helper()
	var records []boucle.Record
	testenv.Must(a.home.t, json.Unmarshal([]byte(a.Boucle("log", "--json", "100")), &records))
	return records
}

// AwaitRecords returns the newest record, once there are that many and no run is in progress.
func (a *Agent) AwaitRecords(count int) boucle.Record {
	a.home.t.Helper()
	testenv.Eventually(a.home.t, "the end of a run", func() bool {
		return len(a.Records()) >= count && !testenv.Exists(a.home.t, a.Dir, ".boucle.lock")
	})
	records := a.Records()
	testenv.Equal(a.home.t, "records", len(records), count)
	return records[0]
}

// AwaitStatus returns once the output of "status --json" holds part.
func (a *Agent) AwaitStatus(part string) {
	a.home.t.Helper()
	testenv.Eventually(a.home.t, part, func() bool { return strings.Contains(a.Boucle("status", "--json"), part) })
}
