package alert_test

import (
	"context"
	"errors"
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

// The name is spelled out, since people's scripts depend on it.
const failuresFile = ".boucle-failures.json"

const overADay = 25 * time.Hour

var failingStep = looptest.Step{Err: errors.New("the lamp broke")}

func TestThreeFailuresSendOneAlert(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "[agent]\nname = 'keeper'")
		r.Run("failed model", failingStep)
		r.Run("failed model", failingStep)
		r.Alerted()

		r.Inbox.Fail(standin.Down)
		third := r.Run("failed model", failingStep)
		testenv.Contains(t, fmt.Sprint(third.Problems), "not delivered")
		testenv.Contains(t, testenv.Read(t, r.Dir, failuresFile),
			`"consecutive_failures": 3`,
			"first_failure",
			"last_failure",
			`"last_error": "the lamp broke"`,
			`"alert_sent": false`,
		)

		r.Inbox.Fail(standin.None)
		r.Run("failed model", failingStep)
		r.Alerted(
			"keeper: failing (model)",
			"What broke: the lamp broke",
			"Since: 20",
			"4 in a row",
			"Try: boucle doctor",
		)
		testenv.Contains(t, testenv.Read(t, r.Dir, failuresFile), `"alert_sent": true`)
		r.Run("failed model", failingStep)
		r.Alerted()

		time.Sleep(overADay)
		r.Run("failed model", failingStep)
		r.Alerted("reminder: failing")

		r.Run("ok")
		r.Alerted("recovered", "6 in a row")
		r.Run("ok")
		r.Alerted()
		testenv.Absent(t, r.Dir, failuresFile)
	})
}

func TestWhatNeedsAPersonAlertsAtOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	for reason, err := range map[string]error{"auth": boucle.ErrAuth, "billing": boucle.ErrBilling} {
		r.Run("failed "+reason, looptest.Step{Err: err})
		r.Alerted("failing (" + reason + ")")
	}
}

func TestEachCauseThatNeedsAPersonIsAlerted(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	fails := func(cause string) looptest.Step {
		return looptest.Step{Err: &boucle.Failure{NeedsPerson: true, Err: errors.New(cause)}}
	}
	r.Run("failed model", fails("the lamp broke at 10:01"))
	r.Alerted("the lamp broke")
	r.Run("failed model", fails("the lamp broke at 10:06"))
	r.Alerted()
	r.Run("failed model", fails("the oil ran out"))
	r.Alerted("the oil ran out")

	// A person who has answered an alert takes silence for success.
	_, err := r.Open().LiftHold(t.Context())
	testenv.Must(t, err)
	r.Run("failed model", fails("the oil ran out"))
	r.Alerted("the oil ran out")

	for _, cause := range strings.Fields("wick glass door stairs roof wall") {
		r.Run("failed model", fails(cause))
	}
	r.Inbox.Take()
	r.Run("failed model", fails("yet another wording"))
	r.Alerted()
}

func TestABrokenConfigurationIsReportedThroughTheLastGoodOne(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	r.Run("ok")
	testenv.Write(t, r.Dir, "boucle.toml", "[agent\n")
	for range 3 {
		r.Run("failed config")
	}
	r.Alerted("failing (config)", "boucle.toml: line")
}

func TestALongQuotaWaitIsReported(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		r.Model.Then(looptest.Step{Err: &boucle.QuotaError{ResetAt: time.Now().Add(72 * time.Hour)}})
		for range 4 {
			r.Run("skipped quota")
		}
		r.Alerted()

		time.Sleep(overADay)
		r.Run("skipped quota")
		r.Alerted("usage limit for over a day")

		time.Sleep(48 * time.Hour)
		r.Run("ok")
		r.Alerted("has lifted")
	})
}

func TestAnOlderFailureCountCarriesOn(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	testenv.Write(t, r.Dir, failuresFile, "\ufeff{\"consecutive_failures\": 2}\r\n")
	r.Run("failed model", failingStep)
	r.Alerted("3 in a row")
}

func TestPingsFailOnlyOnceThereIsAnAlert(t *testing.T) {
	t.Parallel()
	checks := standin.NewInbox(t)
	config := "[alerts]\nafter_failures = 2\nping_credential = 'ping'"
	r := agenttest.New(t, config+agenttest.Secret(t, "ping", checks.URL+"/uuid"))
	r.Run("failed model", failingStep)
	r.Run("failed model", failingStep)
	r.Run("ok")

	var paths []string
	for _, delivery := range checks.Take() {
		paths = append(paths, delivery.Path)
	}
	testenv.Equal(t, "pings", strings.Join(paths, " "), "/uuid /uuid/fail /uuid")
}

// brokenSource is a context script that fails in other words each time.
const brokenSource = "echo no route $BOUCLE_ITERATION >&2; false"

func TestAProblemThatLastsADayAlertsOnce(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "[loop]\nstall_after = 0", "context.d/mail", brokenSource)
		r.Run("ok")
		r.Alerted()

		time.Sleep(overADay)
		r.Run("ok")
		r.Alerted("a problem for over a day (context.d/mail)", "no route")

		time.Sleep(overADay)
		r.Run("ok")
		r.Alerted()
	})
}

func TestOneTroubleInOtherWordsIsOneAlert(t *testing.T) {
	t.Parallel()
	config := "[linear]\ncredential = 'vault'\n[credentials.vault]\ntype = 'command'\ncommand = ['vault.sh']"
	r := agenttest.New(t, config, "vault.sh", "echo session $$ expired >&2; false")
	r.Run("ok")
	r.Run("ok")
	r.Alerted("needs you (linear)", "expired")
}

func TestAnIdleRunDoesNotHideALaterStepsFailure(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "hooks/post-context", "false")
	for range 3 {
		testenv.Write(t, r.Dir, "hooks/pre-run", "exit 75")
		r.Run("skipped idle")
		testenv.Write(t, r.Dir, "hooks/pre-run", "")
		r.Run("failed hook")
	}
	r.Alerted("failing (hook)")
}

func TestAMemoryThatCannotBeOpenedIsAFailure(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "memory", "a file")
	it := r.Run("failed config")
	testenv.Contains(t, it.Detail, "[memory] dir")
}

func TestAnAppendedHooksProblemReachesTheAlert(t *testing.T) {
	t.Parallel()
	checkOil := boucle.HookFunc(func(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
		if stage == boucle.StageDone {
			it.AddProblem(boucle.Problem{Source: "oil", Text: "the tank is empty", NeedsPerson: true})
		}
		return nil
	})
	r := agenttest.New(t, "")
	r.Adjust = func(a *agent.Agent) { a.Config.Hooks = append(a.Config.Hooks, checkOil) }
	r.Run("ok")
	r.Alerted("needs you (oil)", "the tank is empty")
}

func TestAdviceIsInTheOperatorsWords(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name        string
		reword      func(*agent.Agent)
		wantFailing string // followed by the iteration's id
		wantLasting string
		wantQuota   string
	}{
		{
			name:        "the stock command",
			wantFailing: "\nTry: boucle doctor, and boucle log ",
			wantLasting: "\nTry: boucle doctor\n",
			wantQuota:   "\nTry: raising the limit and then boucle resume, or a model in [llm] fallback\n",
		},
		{
			name:        "a program of the user's own",
			reword:      func(a *agent.Agent) { a.Config.Wording.Program = "keeper" },
			wantFailing: "\nTry: keeper doctor, and keeper log ",
			wantLasting: "\nTry: keeper doctor\n",
			wantQuota:   "\nTry: raising the limit and then keeper resume, or a model in [llm] fallback\n",
		},
		{
			name:        "no program",
			reword:      func(a *agent.Agent) { a.Config.Wording = boucle.Wording{} },
			wantFailing: "\nTry: reading the record of iteration ",
			wantLasting: "\nTry: reading the problems of recent iterations from loop.Loop.Records\n",
			wantQuota:   "\nTry: raising the limit and then loop.Loop.Resume, or a model in llm.Fallback.Runners\n",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			agenttest.WithFakeClock(t, func(t *testing.T) {
				r := agenttest.New(t, "", "context.d/mail", brokenSource)
				r.Adjust = test.reword
				it := r.Run("failed auth", looptest.Step{Err: boucle.ErrAuth})
				r.Alerted(test.wantFailing + it.ID)

				time.Sleep(overADay)
				limit := &boucle.QuotaError{ResetAt: time.Now().Add(72 * time.Hour)}
				r.Run("skipped quota", looptest.Step{Err: limit})
				r.Alerted(test.wantLasting)

				time.Sleep(overADay)
				r.Run("skipped quota")
				r.Alerted(test.wantQuota)
			})
		})
	}
}
