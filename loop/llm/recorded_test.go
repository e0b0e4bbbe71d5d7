package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as in the recordings
	os.Exit(testenv.Main(m))
}

func class(resp boucle.Response, err error) string {
	quota, isQuota := errors.AsType[*boucle.QuotaError](err)
	switch {
	case err == nil && len(resp.DeniedTools) > 0:
		return "denied-tool"
	case err == nil:
		return "ok"
	case errors.Is(err, boucle.ErrBilling):
		return "quota billing"
	case isQuota && quota.ResetAt.IsZero():
		return "quota throttled"
	case isQuota:
		return "quota usage-limit"
	case errors.Is(err, boucle.ErrAuth):
		return "auth"
	case errors.Is(err, boucle.ErrUnavailable):
		return "overloaded"
	case strings.Contains(err.Error(), "lower [loop] max_tokens"):
		return "too-long"
	}
	return "other"
}

// The recordings are of the real programs, against scripted endpoints.
func TestRecordedCases(t *testing.T) {
	var cases []struct {
		CLI, Case, Class, Detail string
		Exit                     int       `json:"exit_code"`
		ResetAt                  time.Time `json:"reset_at"`
		ResetAfter               int       `json:"reset_after_s"`
		Recorded                 time.Time `json:"recorded_at"`
	}
	testenv.Must(t, json.Unmarshal([]byte(testenv.Read(t, "testdata/cases.json")), &cases))
	replay := testenv.Script(t, t.TempDir(), "replay", `cat $CASE.stdout 2>/dev/null; cat $CASE.stderr >&2 2>/dev/null; exit $CODE`)
	for _, c := range cases {
		t.Run(c.CLI+"/"+c.Case, func(t *testing.T) {
			path, _ := filepath.Abs("testdata/" + c.CLI + "/" + c.Case)
			cli := map[string]func(Options) *CLI{"claude": Claude, "codex": Codex, "gemini": Gemini}[c.CLI](Options{Program: replay, Env: []string{"CASE=" + path, fmt.Sprint("CODE=", uint8(c.Exit))}})
			cli.now = func() time.Time { return c.Recorded }
			resp, err := cli.Run(t.Context(), boucle.Request{Prompt: "Hello."})
			if c.Class == "quota" {
				c.Class += " " + c.Detail
			}
			if got := class(resp, err); got != c.Class {
				t.Errorf("%s, want %s: %v", got, c.Class, err)
			}
			if c.ResetAfter > 0 {
				c.ResetAt = c.Recorded.Add(time.Duration(c.ResetAfter) * time.Second)
			}
			if quota, _ := errors.AsType[*boucle.QuotaError](err); !c.ResetAt.IsZero() && (quota == nil || !quota.ResetAt.Equal(c.ResetAt)) {
				t.Errorf("%v, want a reset at %v", err, c.ResetAt)
			}
			if err == nil && (resp.Text == "" || resp.Usage.InputTokens == 0 || resp.Usage.Unpriced != (resp.Usage.CostUSD == 0)) {
				t.Errorf("incomplete: %+v", resp)
			}
			if want, ok := map[string]string{"mcp-failed": "did not connect", "model-not-found": `such as "sonnet"`, "max-budget": "iteration_usd"}[c.Detail]; ok {
				testenv.Contains(t, fmt.Sprint(resp.Warnings, err), want)
			}
		})
	}
}

func TestReportedLimitWordings(t *testing.T) {
	now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	for message, want := range map[string]string{
		"Claude AI usage limit reached|1798221600":                                                             "2026-12-25 18:00",
		"Claude usage limit reached. Your limit will reset at 3pm (America/Bogota).":                           "2026-12-25 20:00",
		"Weekly limit reached · resets 10am (Asia/Seoul)":                                                      "2026-12-26 01:00",
		"You've hit your limit · resets 4:50am (Europe/Rome)":                                                  "2026-12-26 03:50",
		"You've hit your limit · resets Jan 18, 11:30am (Europe/Rome)":                                         "2027-01-18 10:30",
		"You've hit your limit · resets Jan 3 at 4pm (Europe/Rome)":                                            "2027-01-03 15:00",
		"You're out of extra usage · resets Jan 4, 8pm (Europe/Budapest)":                                      "2027-01-04 19:00",
		"You've hit your session limit · resets 11:30pm (Asia/Tokyo)":                                          "2026-12-25 14:30",
		"You've hit your limit · resets 11:45am (UTC)":                                                         "2026-12-25 11:45",
		"You've hit your org's monthly usage limit":                                                            "2026-12-25 13:00",
		"You've hit your monthly spend limit":                                                                  "2026-12-25 13:00",
		"You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.": "2027-01-01 00:00",
		"You've hit your usage limit. Try again in 4 days 20 hours 9 minutes.":                                 "2026-12-30 08:09",
		"You’ve hit your usage limit. Or try again at Dec 29th, 2026 8:00 PM.":                                 "2026-12-29 20:00",
		"You have reached your daily gemini-2.5-pro quota limit.":                                              "2026-12-25 13:00",
	} {
		quota, ok := errors.AsType[*boucle.QuotaError](Claude(Options{}).explain(failure{message: message}, now))
		if !ok || quota.ResetAt.UTC().Format("2006-01-02 15:04") != want {
			t.Errorf("%s: %v, want %s", message, quota, want)
		}
	}
	testenv.Equal(t, "a crash", class(boucle.Response{}, Claude(Options{}).explain(failure{message: "recursion limit reached"}, now)), "other")
	err := Gemini(Options{}).explain(failure{message: "No capacity available for model x", status: 429}, now)
	testenv.Equal(t, "no capacity", class(boucle.Response{}, err), "overloaded")
}

func TestAProgramThatLingersAfterItsResultIsStopped(t *testing.T) {
	path, _ := filepath.Abs("testdata/claude/ok-stream.stdout")
	cli := Claude(Options{Program: testenv.Script(t, t.TempDir(), "claude", fmt.Sprintf("cat %q; exec sleep 600", path))})
	cli.linger = time.Millisecond
	resp, err := cli.Run(t.Context(), boucle.Request{Prompt: "Hello."})
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "did not exit after its result")
}
