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
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as in the recordings
	os.Exit(testenv.Main(m))
}

// classOf names what a call came to, in the words of testdata/cases.json.
func classOf(resp boucle.Response, err error) string {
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
	case strings.Contains(err.Error(), "lower "+setting.MaxTokens):
		return "too-long"
	}
	return "other"
}

// A recording is one run of a real program, against a scripted endpoint. What
// it printed is in testdata/CLI/CASE.stdout and .stderr, if it printed anything.
type recording struct {
	CLI               string
	Case              string
	Class             string
	Detail            string
	ExitCode          int       `json:"exit_code"`
	ResetAt           time.Time `json:"reset_at"`
	ResetAfterSeconds int       `json:"reset_after_s"`
	RecordedAt        time.Time `json:"recorded_at"`
}

// replayScript plays the recording that its environment names.
const replayScript = `cat $CASE.stdout 2>/dev/null; cat $CASE.stderr >&2 2>/dev/null; exit $CODE`

// replay calls the recording's runner, with program in place of the real one.
func (r recording) replay(t *testing.T, program string) (boucle.Response, error) {
	path, err := filepath.Abs(filepath.Join("testdata", r.CLI, r.Case))
	testenv.Must(t, err)
	constructors := map[string]func(Options) *CLI{"claude": Claude, "codex": Codex, "gemini": Gemini}
	cli := constructors[r.CLI](Options{
		Program: program,
		Env:     []string{"CASE=" + path, fmt.Sprint("CODE=", uint8(r.ExitCode))},
	})
	cli.now = func() time.Time { return r.RecordedAt }
	return cli.Run(t.Context(), boucle.Request{Prompt: "Hello."})
}

func (r recording) wantClass() string {
	if r.Class == "quota" {
		return "quota " + r.Detail
	}
	return r.Class
}

// wantReset returns zero if the recording names no end of a limit.
func (r recording) wantReset() time.Time {
	if r.ResetAfterSeconds > 0 {
		return r.RecordedAt.Add(time.Duration(r.ResetAfterSeconds) * time.Second)
	}
	return r.ResetAt
}

func checkReset(t *testing.T, err error, want time.Time) {
	t.Helper()
	quota, ok := errors.AsType[*boucle.QuotaError](err)
	if !ok || !quota.ResetAt.Equal(want) {
		t.Errorf("%v, want a reset at %v", err, want)
	}
}

func checkComplete(t *testing.T, resp boucle.Response) {
	t.Helper()
	testenv.Equal(t, "there is an answer", resp.Text != "", true)
	testenv.Equal(t, "tokens are counted", resp.Usage.InputTokens != 0, true)
	testenv.Equal(t, "unpriced", resp.Usage.Unpriced, resp.Usage.CostUSD == 0)
}

func TestRecordedCases(t *testing.T) {
	var recordings []recording
	testenv.Must(t, json.Unmarshal([]byte(testenv.Read(t, "testdata/cases.json")), &recordings))
	program := testenv.Script(t, t.TempDir(), "replay", replayScript)
	adviceByDetail := map[string]string{
		"mcp-failed":      "did not connect",
		"model-not-found": `such as "sonnet"`,
		"max-budget":      setting.MaxCostUSD,
	}
	for _, r := range recordings {
		t.Run(r.CLI+"/"+r.Case, func(t *testing.T) {
			resp, err := r.replay(t, program)
			if got := classOf(resp, err); got != r.wantClass() {
				t.Errorf("%s, want %s: %v", got, r.wantClass(), err)
			}
			if want := r.wantReset(); !want.IsZero() {
				checkReset(t, err, want)
			}
			if err == nil {
				checkComplete(t, resp)
			}
			if advice, ok := adviceByDetail[r.Detail]; ok {
				testenv.Contains(t, fmt.Sprint(resp.Warnings, err), advice)
			}
		})
	}
}

// explainAtNoon explains f at noon UTC on 25 December 2026.
func explainAtNoon(cli *CLI, f failure) error {
	cli.now = func() time.Time { return time.Date(2026, time.December, 25, 12, 0, 0, 0, time.UTC) }
	return cli.explain(f, boucle.Wording{})
}

func TestReportedLimitWordings(t *testing.T) {
	cases := []struct{ resetUTC, message string }{
		{"2026-12-25 18:00", "Claude AI usage limit reached|1798221600"},
		{"2026-12-25 20:00", "Claude usage limit reached. Your limit will reset at 3pm (America/Bogota)."},
		{"2026-12-26 01:00", "Weekly limit reached · resets 10am (Asia/Seoul)"},
		{"2026-12-26 03:50", "You've hit your limit · resets 4:50am (Europe/Rome)"},
		{"2027-01-18 10:30", "You've hit your limit · resets Jan 18, 11:30am (Europe/Rome)"},
		{"2027-01-03 15:00", "You've hit your limit · resets Jan 3 at 4pm (Europe/Rome)"},
		{"2027-01-04 19:00", "You're out of extra usage · resets Jan 4, 8pm (Europe/Budapest)"},
		{"2026-12-25 14:30", "You've hit your session limit · resets 11:30pm (Asia/Tokyo)"},
		{"2026-12-25 11:45", "You've hit your limit · resets 11:45am (UTC)"},
		{"2026-12-25 13:00", "You've hit your org's monthly usage limit"},
		{"2026-12-25 15:20", "Usage limit reached. The session limit resets in 3h 20m."},
		{"2027-01-01 00:00", "You have reached your specified API usage limits. " +
			"You will regain access on 2027-01-01 at 00:00 UTC."},
		{"2026-12-30 08:09", "You've hit your usage limit. Try again in 4 days 20 hours 9 minutes."},
		{"2026-12-29 20:00", "You’ve hit your usage limit. Or try again at Dec 29th, 2026 8:00 PM."},
		{"2026-12-25 13:00", "You have reached your daily gemini-2.5-pro quota limit."},
	}
	for _, c := range cases {
		want, err := time.Parse("2006-01-02 15:04", c.resetUTC)
		testenv.Must(t, err)
		checkReset(t, explainAtNoon(Claude(Options{}), failure{message: c.message}), want)
	}
}

func TestWhatOnlyResemblesALimit(t *testing.T) {
	err := explainAtNoon(Claude(Options{}), failure{message: "recursion limit reached"})
	testenv.Equal(t, "a crash", classOf(boucle.Response{}, err), "other")

	err = explainAtNoon(Gemini(Options{}), failure{message: "No capacity available for model x", httpStatus: 429})
	testenv.Equal(t, "no capacity", classOf(boucle.Response{}, err), "overloaded")
}

func TestAProgramThatLingersAfterItsResultIsStopped(t *testing.T) {
	output, err := filepath.Abs("testdata/claude/ok-stream.stdout")
	testenv.Must(t, err)
	program := testenv.Script(t, t.TempDir(), "claude", fmt.Sprintf("cat %q; exec sleep 600", output))
	cli := Claude(Options{Program: program})
	cli.exitGrace = time.Millisecond

	resp, err := cli.Run(t.Context(), boucle.Request{Prompt: "Hello."})
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "did not exit after its result")
}
