package alert_test

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

var broke = looptest.Step{Err: errors.New("the lamp broke")}

func TestThreeFailuresSendOneAlert(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "[agent]\nname = 'keeper'")
		r.Run("failed model", broke)
		r.Run("failed model", broke)
		r.Alerted()
		r.Inbox.Fail(standin.Down)
		testenv.Contains(t, fmt.Sprint(r.Run("failed model", broke).Problems), "not delivered")
		testenv.Contains(t, testenv.Read(t, r.Dir, ".boucle-failures.json"), `"consecutive_failures": 3`, "first_failure", "last_failure", `"last_error": "the lamp broke"`, `"alert_sent": false`)

		r.Inbox.Fail(standin.None)
		r.Run("failed model", broke)
		r.Alerted("keeper: failing (model)", "What broke: the lamp broke", "Since: 20", "4 in a row", "Try: boucle doctor")
		testenv.Contains(t, testenv.Read(t, r.Dir, ".boucle-failures.json"), `"alert_sent": true`)
		r.Run("failed model", broke)
		r.Alerted()

		time.Sleep(25 * time.Hour)
		r.Run("failed model", broke)
		r.Alerted("reminder: failing")
		r.Run("ok")
		r.Alerted("recovered", "6 in a row")
		r.Run("ok")
		r.Alerted()
		testenv.Absent(t, r.Dir, ".boucle-failures.json")
	})
}

func TestWhatNeedsAPersonAlertsAtOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	for err, reason := range map[error]string{boucle.ErrAuth: "auth", boucle.ErrBilling: "billing"} {
		r.Run("failed "+reason, looptest.Step{Err: err})
		r.Alerted("failing (" + reason + ")")
	}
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
		time.Sleep(25 * time.Hour)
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
	testenv.Write(t, r.Dir, ".boucle-failures.json", "\ufeff{\"consecutive_failures\": 2}\r\n")
	r.Run("failed model", broke)
	r.Alerted("3 in a row")
}

func TestPingsFailOnlyOnceThereIsAnAlert(t *testing.T) {
	t.Parallel()
	checks := standin.NewInbox(t)
	r := agenttest.New(t, "[alerts]\nafter_failures = 2\nping_credential = 'ping'"+agenttest.Secret(t, "ping", checks.URL+"/uuid"))
	r.Run("failed model", broke)
	r.Run("failed model", broke)
	r.Run("ok")
	paths := ""
	for _, d := range checks.Take() {
		paths += d.Path + " "
	}
	testenv.Equal(t, "pings", paths, "/uuid /uuid/fail /uuid ")
}

func TestStateThatCannotBeSavedAlertsOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	obstacle := r.Open().Config.StateDir + "/new.tmp"
	testenv.Must(t, os.MkdirAll(obstacle, 0o700))
	r.Run("failed state")
	r.Run("failed state")
	r.Alerted("failing (state)", "disk space")
	testenv.Must(t, os.Remove(obstacle))
	r.Run("ok")
	r.Alerted("recovered")
}

func TestAProblemThatLastsADayAlertsOnce(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "[loop]\nstall_after = 0", "context.d/mail", "echo no route $BOUCLE_ITERATION >&2; false")
		for _, want := range [][]string{nil, {"a problem for over a day (context.d/mail)", "no route"}, nil} {
			r.Run("ok")
			r.Alerted(want...)
			time.Sleep(25 * time.Hour)
		}
	})
}

func TestOneTroubleInOtherWordsIsOneAlert(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[linear]\ncredential = 'vault'\n[credentials.vault]\ntype = 'command'\ncommand = ['vault.sh']", "vault.sh", "echo session $$ expired >&2; false")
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
	testenv.Contains(t, agenttest.New(t, "", "memory", "a file").Run("failed config").Detail, "[memory] dir")
}
