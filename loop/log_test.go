package loop_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestOnlyTheLastLogLineHasATypedOutcome(t *testing.T) {
	r := newRig(t, step{Err: errors.New("it broke")})
	markOutcome := func(_ []string, attr slog.Attr) slog.Attr {
		if outcome, ok := attr.Value.Any().(boucle.Outcome); ok {
			return slog.String(attr.Key, "typed-"+string(outcome))
		}
		return attr
	}
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{ReplaceAttr: markOutcome}))
	r.run("failed model")

	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	testenv.Contains(t, lines[len(lines)-1], "iteration failed", "outcome=typed-failed")
	testenv.Equal(t, "typed outcomes", strings.Count(log.String(), "typed-"), 1)
}

// A cancellingWriter keeps what it is given, and then calls cancel.
type cancellingWriter struct {
	strings.Builder
	cancel context.CancelFunc
}

func (w *cancellingWriter) Write(p []byte) (int, error) {
	defer w.cancel()
	return w.Builder.Write(p)
}

func TestEveryLogLineNamesTheAgent(t *testing.T) {
	r := newRig(t)
	r.Name = "gardener"
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, nil))

	// A second loop finds the agent busy, which it logs outside any iteration.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	busyLog := &cancellingWriter{cancel: cancel}
	second := *r
	second.Logger = slog.New(slog.NewTextHandler(busyLog, nil))
	r.Hooks = []boucle.Hook{boucle.On(boucle.StageStart, func(_ context.Context, it *boucle.Iteration) error {
		it.Logger.Info("from a hook")
		testenv.Fails(t, second.loop().Run(ctx, time.Hour), "canceled")
		return nil
	})}
	r.run("ok")

	all := busyLog.String() + log.String()
	testenv.Contains(t, all, "no iteration", "from a hook", "calling the model", "iteration ok")
	for line := range strings.Lines(all) {
		testenv.Equal(t, "names in "+line, strings.Count(line, "agent=gardener"), 1)
	}
}

func TestSecretsReachNoPromptLogOrRecord(t *testing.T) {
	const secret = "hunter2-hunter2"
	var toolResult string
	useTool := func(ctx context.Context, req boucle.Request) error {
		fmt.Fprintln(req.Transcript, "raw", secret)
		result, err := req.Tools[0].Call(ctx, nil)
		toolResult = result.Text
		return err
	}
	leak := func(context.Context, struct{}) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: secret}, nil
	}
	r := newRig(t,
		step{Text: "I saw " + secret, Files: files{"a": "1"}, Do: useTool},
		step{Err: errors.New("refused " + secret)},
	)
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, nil))
	r.Sources = []boucle.ContextSource{source("env", boucle.Section{Text: "KEY=" + secret})}
	r.Tools = []boucle.Tool{boucle.NewTool("leak", "", "", leak)}
	r.Hooks = []boucle.Hook{leakInProblem(secret)}
	first := r.run("ok")
	second := r.run("failed model")

	outputs := map[string]string{
		"prompt":     r.model.Prompt(),
		"log":        log.String(),
		"tool":       toolResult,
		"git":        r.git("log"),
		"detail":     second.Detail,
		"transcript": testenv.Read(t, r.loop().TranscriptFile(first.ID)),
		"records":    testenv.Read(t, r.Dir, "logs/records", first.Started.Format(time.DateOnly)+".jsonl"),
	}
	for what, output := range outputs {
		if strings.Contains(output, secret) || !strings.Contains(output, "[redacted]") {
			t.Errorf("%s: %s", what, output)
		}
	}
}

func TestTheLogIsBounded(t *testing.T) {
	r := newRig(t, step{Do: func(_ context.Context, req boucle.Request) error {
		line := strings.Repeat("x", 999) + "\n"
		_, err := req.Transcript.Write([]byte(strings.Repeat(line, 5000)))
		return err
	}})
	logs := r.Dir + "/logs"
	for i := range 410 {
		testenv.Write(t, logs, fmt.Sprintf("records/2001-%03d.jsonl", i), "{cut sh")
		testenv.Write(t, logs, fmt.Sprintf("transcripts/2001%03d.log", i), "")
	}
	it := r.run("ok")

	for dir, want := range map[string]int{"records": 400, "transcripts": 200} {
		kept, err := os.ReadDir(logs + "/" + dir)
		testenv.Must(t, err)
		testenv.Equal(t, dir, len(kept), want)
	}
	transcript := testenv.Read(t, r.loop().TranscriptFile(it.ID))
	testenv.Equal(t, "under 3 MiB", len(transcript) < 3<<20, true)
	testenv.Contains(t, transcript, "the rest was not kept")
}

func TestATranscriptLeavesOutTheLinesOfAPrivateKey(t *testing.T) {
	const kind = "PRIVATE KEY" // in a constant, so that this file does not look as if it held one
	r := newRig(t, step{Do: func(_ context.Context, req boucle.Request) error {
		_, err := fmt.Fprintf(req.Transcript, "-----BEGIN %[1]s-----\nbody1\nbody2\n-----END %[1]s-----\nafter\n", kind)
		return err
	}})
	transcript := testenv.Read(t, r.loop().TranscriptFile(r.run("ok").ID))
	testenv.Contains(t, transcript, "--- model ---\n", "after\n")
	testenv.Lacks(t, transcript, "body1", "body2")
}
