package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// editConfig replaces some text in the agent's boucle.toml.
func editConfig(t *testing.T, r *agenttest.Rig, old, replacement string) {
	t.Helper()
	config := testenv.Read(t, r.Dir, "boucle.toml")
	testenv.Contains(t, config, old)
	testenv.Write(t, r.Dir, "boucle.toml", strings.Replace(config, old, replacement, 1))
}

func TestASafeguardThatDisappearsGetsOneNotice(t *testing.T) {
	t.Parallel()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	r := agenttest.New(t, "[budget]\ndaily_usd = 1\niteration_usd = 1\n[[repos]]\nurl = '"+remote+"'")
	r.Run("ok", agenttest.Writes("work", "1"))

	editConfig(t, r, "daily_usd = 1", "daily_usd = 50")
	r.Run("ok", agenttest.Writes("work", "2"))
	r.Alerted()

	editConfig(t, r, "iteration_usd = 1", "iteraton_usd = 1")
	r.Run("ok", agenttest.Writes("work", "3"))
	r.Alerted("safeguards are gone", "without them: [budget] iteration_usd.")

	// The channel has gone from the file too, and is down at first.
	testenv.Write(t, r.Dir, "boucle.toml", "")
	r.Inbox.Fail(standin.Down)
	testenv.Contains(t, fmt.Sprint(r.Run("ok").Problems), "was not delivered")
	r.Inbox.Fail(standin.None)
	r.Run("ok")
	r.Alerted("[budget] daily_usd", "[alerts.webhook]", "pushing")
	testenv.Lacks(t, r.Model.Prompt(), "safeguards")
	testenv.Equal(t, "problems", len(r.Run("ok").Problems), 0)
	r.Alerted()
}

func TestABudgetThatIsLoweredDuringARunStands(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\ndaily_usd = 20\n[loop]\nstall_after = 9")
	during := func(edits ...string) looptest.Step {
		edit := func(context.Context, boucle.Request) error {
			for i := 0; i < len(edits); i += 2 {
				editConfig(t, r, edits[i], edits[i+1])
			}
			return nil
		}
		return looptest.Step{Do: edit, Usage: boucle.Usage{CostUSD: 1}}
	}

	r.Run("ok", during("daily_usd = 20", "daily_usd = 10 # for now"))
	r.Alerted()
	testenv.Contains(t, r.Git("show", "HEAD:boucle.toml"), "daily_usd = 10")

	for _, loosened := range []string{"daily_usd = 11", "daily_usd = 0", ""} {
		r.Run("ok", during("daily_usd = 10", loosened))
		testenv.Contains(t, testenv.Read(t, r.Dir, "boucle.toml"), "daily_usd = 10")
	}

	// An edit that does more is undone, and only its lower limit applies.
	r.Run("ok", during("daily_usd = 10", "daily_usd = 5", "stall_after = 9", "stall_after = 0"))
	testenv.Contains(t, testenv.Read(t, r.Dir, "boucle.toml"), "daily_usd = 10", "stall_after = 9")
	testenv.Contains(t, r.Run("skipped budget").Detail, "of $5.00")
	_, err := r.Open().DiscardUndone(t.Context())
	testenv.Must(t, err)
	r.Run("ok", during("daily_usd = 10", "daily_usd = 5", "stall_after = 9", "stall_after = 0"))
	r.Run("skipped budget")

	// A person's later edit has the last word.
	raised := strings.Replace(testenv.Read(t, r.Dir, "boucle.toml"), "daily_usd = 10", "daily_usd = 50", 1)
	testenv.Write(t, r.Dir, "boucle.toml", raised)
	r.Run("ok")
}

func TestALimitThatOutlastsItsWaitAlerts(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		limit := func() looptest.Step {
			return looptest.Step{Err: &boucle.QuotaError{ResetAt: time.Now().Add(time.Hour)}}
		}
		r.Run("skipped quota", limit())
		r.Run("skipped quota")
		r.Alerted()

		time.Sleep(time.Hour)
		r.Run("skipped quota", limit())
		r.Alerted("still there after its wait")
		time.Sleep(time.Hour)
		r.Run("ok")
		r.Alerted("The usage limit has lifted")

		// A limit that names no time is given an hour.
		throttle := looptest.Step{Err: &boucle.QuotaError{}}
		r.Run("skipped quota", throttle)
		r.Run("skipped quota", throttle)
		r.Alerted()
		time.Sleep(time.Hour)
		r.Run("skipped quota", throttle)
		r.Alerted("still there after its wait")
	})
}

func TestOutsideItsHoursTheAgentIsNeitherRunNorOverdue(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		sleepUntil := func(days, hour, minute int) {
			year, month, day := time.Now().Date()
			time.Sleep(time.Until(time.Date(year, month, day+days, hour, minute, 0, 0, time.Local)))
		}
		r := agenttest.New(t, "[schedule]\ninterval = '15m'\nhours = '08:00-20:00'")
		health := func() agent.HealthState {
			h, err := r.Open().CheckHealth(t.Context())
			testenv.Must(t, err)
			return h.State
		}
		sleepUntil(1, 19, 50)
		r.Run("ok")

		sleepUntil(1, 3, 0)
		testenv.Equal(t, "at night", health(), agent.HealthWaiting)
		sleepUntil(0, 8, 20)
		testenv.Equal(t, "early in the morning", health(), agent.HealthOK)
		sleepUntil(0, 8, 40)
		testenv.Equal(t, "after two missed runs", health(), agent.HealthOverdue)

		sleepUntil(0, 20, 0)
		pushed := false
		r.Adjust = func(a *agent.Agent) {
			a.Config.Pushers = append(a.Config.Pushers, boucle.PusherFunc(
				func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
					pushed = true
					return boucle.PushResult{}, nil
				}))
		}
		testenv.Contains(t, r.Run("skipped off-hours").Detail, "08:00")
		testenv.Equal(t, "pushed", pushed, false)
	})
}

func TestNoStoredTimeCausesAWaitBeyondItsMaximum(t *testing.T) {
	t.Parallel()
	const future = `"2999-01-01T00:00:00Z"`
	r := agenttest.New(t, "")
	r.Run("ok")
	dir := r.Open().Config.StateDir
	stall := strings.Replace(testenv.Read(t, dir, "stall.json"), "{", `{"until":`+future+",", 1)
	testenv.Write(t, dir,
		"stall.json", stall,
		"loop.quota.json", `{"reason":"quota","runner":"scripted","until":`+future+`}`,
		"loop.past.json", `{"last":{"id":"x","outcome":"ok","started":`+future+`,"ended":`+future+`}}`,
	)
	health, err := r.Open().CheckHealth(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "health", health.State, agent.HealthOverdue)
	r.Run("ok")
}

func TestValidateNamesWhatWouldGoWrong(t *testing.T) {
	t.Parallel()
	for want, files := range map[string][]string{
		"cdoe: no such file":         {"boucle.toml", "[[repos]]\npath = '../cdoe'"},
		"no remote named origin":     {"boucle.toml", "[[repos]]"},
		`"ollama" has no effect`:     {"boucle.toml", "[llm]\nprovider = 'ollama'"},
		"did you mean Write?":        {"allowed-tools.txt", "Read\nWirte\n"},
		`under "deny" is ignored`:    {"allowed-tools.txt", `{"allow": ["Read"], "deny": ["Bash"]}`},
		"set [mcp] enable = true":    {"mcp-config.json", `{"mcpServers": {"a": {"command": "x"}}}`},
		"mcp-config.json is not pla": {"boucle.toml", "[mcp]\nenable = true", "mcp-config.json", "{ // mine\n}"},
	} {
		a, err := agent.Open(testenv.Repo(t, append([]string{"boucle.toml", ""}, files...)...), nil)
		testenv.Must(t, err)
		testenv.Contains(t, fmt.Sprint(a.Validate(t.Context())), want)
	}
}

func TestToolRulesAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	for _, list := range []string{
		"Read\nBash(git commit -m \"a, b\")\n",
		"\"Read\",\r\n\"Bash(git commit -m \\\"a, b\\\")\"\r\n",
		"'read'\n`Bash(git commit -m \"a, b\")`",
		`["Read", "Bash(git commit -m \"a, b\")"]`,
		"{\"permissions\": {\n\"deny\": [\n\"Edit\",\n\"Bash\"\n],\n\"defaultMode\": \"acceptEdits\",\n" +
			"\"allow\": [\n\"Read\",\n\"Bash(git commit -m \\\"a, b\\\")\"\n]}}",
	} {
		bin := testenv.Dir(t)
		wrapper := testenv.Script(t, bin, "show", `printf '%s\n' "$@" > "$0.args"`)
		dir := testenv.Dir(t, "boucle.toml", "[llm]\nwrapper = ['"+wrapper+"']", "allowed-tools.txt", list)
		a, err := agent.Open(dir, nil)
		testenv.Must(t, err)
		_, err = a.Config.Runner.Run(t.Context(), boucle.Request{Prompt: "Hello."})
		testenv.Fails(t, err, "no result")
		testenv.Contains(t, testenv.Read(t, bin, "show.args"),
			"--tools\nBash,Read\n", "--allowedTools\nBash(git commit -m \"a, b\")\n--")
	}
}
