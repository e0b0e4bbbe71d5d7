// Package agenttest runs an agent folder, fully wired, on a scripted model.
package agenttest

import (
	"encoding/json"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A Rig loads its folder anew for each run, as a new process would.
type Rig struct {
	Dir   string
	Model *looptest.Runner
	// Inbox takes the alerts.
	Inbox *standin.Inbox
	// Adjust, if set, may change the parts before each use.
	Adjust func(*agent.Agent)

	t testing.TB
}

// New makes a repository with that boucle.toml and further files.
func New(t testing.TB, config string, files ...string) *Rig {
	inbox := standin.NewInbox(t)
	config += "\n[alerts.webhook]\ncredential = 'inbox'\n" + Secret(t, "inbox", inbox.URL+"/alerts")
	return &Rig{Dir: testenv.Repo(t, append([]string{"boucle.toml", config}, files...)...), Model: looptest.Script(), Inbox: inbox, t: t}
}

// Secret returns the TOML of a credential with that value.
func Secret(t testing.TB, name, value string) string {
	return "\n[credentials." + name + "]\ntype = 'file'\npath = '" + testenv.Dir(t, "secret", value) + "/secret'\n"
}

// Open loads the folder.
func (r *Rig) Open() *agent.Agent {
	r.t.Helper()
	a, err := agent.Open(r.Dir, nil)
	testenv.Must(r.t, err)
	if a.Config.Runner, a.Config.Logger = r.Model, slog.New(slog.DiscardHandler); r.Adjust != nil {
		r.Adjust(a)
	}
	return a
}

// Run runs an iteration, which must end as want, such as "ok" or "failed hook".
func (r *Rig) Run(want string, steps ...looptest.Step) *boucle.Iteration {
	r.t.Helper()
	r.Model.Then(steps...)
	l, err := loop.New(r.Open().Config)
	testenv.Must(r.t, err)
	it, err := l.RunOnce(r.t.Context())
	if it == nil || strings.TrimSpace(string(it.Outcome)+" "+string(it.Reason)) != want {
		r.t.Fatalf("want %s, got %v in %+v", want, err, it)
	}
	return it
}

// Git runs git in the folder.
func (r *Rig) Git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

// Alerted checks that one alert has come since the last call, and holds parts.
// With no parts, it checks that none has.
func (r *Rig) Alerted(parts ...string) {
	r.t.Helper()
	var all []alert.Message
	for _, d := range r.Inbox.Take() {
		var m alert.Message
		testenv.Must(r.t, json.Unmarshal([]byte(d.Body), &m))
		all = append(all, m)
	}
	if len(all) != min(len(parts), 1) {
		r.t.Fatalf("want an alert with %q, got %d: %v", parts, len(all), all)
	}
	for _, m := range all {
		testenv.Contains(r.t, m.String(), parts...)
	}
}

// Age moves every time and date in the State back, as if d had passed.
func (r *Rig) Age(d time.Duration) {
	r.t.Helper()
	state := boucle.NewState(r.Open().Config.StateDir)
	values, err := state.Export()
	testenv.Must(r.t, err)
	for name, v := range values {
		values[name] = regexp.MustCompile(`"20\d\d-\d\d-\d\d[^" ]*"`).ReplaceAllFunc(v, func(quoted []byte) []byte {
			for _, layout := range []string{`"` + time.RFC3339Nano + `"`, `"` + time.DateOnly + `"`} {
				if t, err := time.Parse(layout, string(quoted)); err == nil {
					return []byte(t.Add(-d).Format(layout))
				}
			}
			return quoted
		})
	}
	testenv.Must(r.t, state.Import(values))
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
func Calls(calls ...string) (step looptest.Step) {
	for i := 0; i < len(calls); i += 2 {
		step.Calls = append(step.Calls, looptest.Call{Tool: calls[i], Args: calls[i+1]})
	}
	return step
}
