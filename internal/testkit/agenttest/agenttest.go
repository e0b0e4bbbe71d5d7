// Package agenttest runs an agent folder, fully wired, on a scripted model.
// A test in which time has to pass uses [WithFakeClock].
package agenttest

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A Rig is an agent under test. It loads its folder anew for each run, as a
// new process would, so only the files, the model and the inbox carry over.
type Rig struct {
	// Dir is the agent's folder, which is a git repository.
	Dir string
	// Model plays the steps that Run is given, and records its requests.
	Model *looptest.Runner
	// Inbox takes the alerts.
	Inbox *standin.Inbox
	// Adjust, if set, may change the parts before each use.
	Adjust func(*agent.Agent)

	t testing.TB
}

// New makes a repository with config as its boucle.toml, and with further
// files, given as name, content, name, content…
func New(t testing.TB, config string, files ...string) *Rig {
	t.Helper()
	inbox := standin.NewInbox(t)
	config += "\n[alerts.webhook]\ncredential = 'inbox'\n" + Secret(t, "inbox", inbox.URL+"/alerts")
	files = append([]string{"boucle.toml", config}, files...)
	return &Rig{
		Dir:   testenv.Repo(t, files...),
		Model: looptest.Script(),
		Inbox: inbox,
		t:     t,
	}
}

// Secret returns the TOML of a credential with that name and value.
func Secret(t testing.TB, name, value string) string {
	t.Helper()
	path := filepath.Join(testenv.Dir(t, "secret", value), "secret")
	return "\n[credentials." + name + "]\ntype = 'file'\npath = '" + path + "'\n"
}

// Open loads the folder, with the scripted model as its runner.
func (r *Rig) Open() *agent.Agent {
	r.t.Helper()
	advanceFakeClock(r.t)
	a, err := agent.Open(r.Dir, nil)
	testenv.Must(r.t, err)
	a.Config.Runner = r.Model
	a.Config.Logger = slog.New(slog.DiscardHandler)
	if r.Adjust != nil {
		r.Adjust(a)
	}
	return a
}

// Run runs an iteration in which the model plays steps. The iteration must end
// with the outcome and reason in want, such as "ok" or "failed hook".
func (r *Rig) Run(want string, steps ...looptest.Step) *boucle.Iteration {
	r.t.Helper()
	r.Model.Then(steps...)
	l, err := loop.New(r.Open().Config)
	testenv.Must(r.t, err)

	// An error is no fault here: a failed iteration comes with one.
	it, err := l.RunOnce(r.t.Context())
	if it == nil {
		r.t.Fatalf("want %s, got no iteration: %v", want, err)
		return nil
	}
	got := strings.TrimSpace(string(it.Outcome) + " " + string(it.Reason))
	if got != want {
		r.t.Fatalf("want %s, got %v in %+v", want, err, it)
	}
	return it
}

// Git runs git in the folder, and returns its trimmed output.
func (r *Rig) Git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

// Alerted checks that one alert has come since the last call, and that it
// holds parts in that order. With no parts, it checks that none has come.
func (r *Rig) Alerted(parts ...string) {
	r.t.Helper()
	alerts := r.takeAlerts()
	if len(parts) == 0 {
		if len(alerts) > 0 {
			r.t.Fatalf("want no alert, got %d: %v", len(alerts), alerts)
		}
		return
	}
	if len(alerts) != 1 {
		r.t.Fatalf("want an alert with %q, got %d: %v", parts, len(alerts), alerts)
	}
	testenv.Contains(r.t, alerts[0].String(), parts...)
}

func (r *Rig) takeAlerts() []alert.Message {
	r.t.Helper()
	var alerts []alert.Message
	for _, delivery := range r.Inbox.Take() {
		var message alert.Message
		testenv.Must(r.t, json.Unmarshal([]byte(delivery.Body), &message))
		alerts = append(alerts, message)
	}
	return alerts
}

// Writes returns a step that writes files, given as name, content, name, content…
func Writes(files ...string) looptest.Step {
	step := looptest.Step{Files: map[string]string{}}
	for i := 0; i < len(files); i += 2 {
		step.Files[files[i]] = files[i+1]
	}
	return step
}

// Calls returns a step that calls tools, given as name, arguments, name, arguments…
func Calls(calls ...string) looptest.Step {
	var step looptest.Step
	for i := 0; i < len(calls); i += 2 {
		step.Calls = append(step.Calls, looptest.Call{Tool: calls[i], Args: calls[i+1]})
	}
	return step
}
