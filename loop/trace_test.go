package loop_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

type pathKey struct{}

// pathOf returns the spans that ctx is in.
func pathOf(ctx context.Context) string {
	path, _ := ctx.Value(pathKey{}).(string)
	return path
}

// A traceLog has a line for each span that has ended.
type traceLog struct {
	mu    sync.Mutex
	lines strings.Builder
}

func (l *traceLog) trace(ctx context.Context, span loop.Span) (context.Context, func(error)) {
	path := pathOf(ctx) + "/" + strings.TrimSpace(string(span.Kind)+" "+span.Name)
	return context.WithValue(ctx, pathKey{}, path), func(err error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		fmt.Fprintf(&l.lines, "%s: %v\n", strings.TrimPrefix(path, "/iteration keeper/"), err)
	}
}

func TestEachStepRunsInItsSpan(t *testing.T) {
	const secret = "a-secret-of-some-length"
	r := newRig(t, step{Files: files{"work.txt": "work"}, Calls: []looptest.Call{{Tool: "where", Args: "{}"}}})
	log := &traceLog{}
	r.Name = "keeper"
	r.Trace = log.trace
	r.Hooks = []boucle.Hook{leakInProblem(secret)}
	r.Sources = []boucle.ContextSource{source("tide")}
	var toolPath string
	where := func(ctx context.Context, _ json.RawMessage) (boucle.ToolResult, error) {
		toolPath = pathOf(ctx)
		return boucle.ToolResult{}, nil
	}
	r.Tools = []boucle.Tool{{Name: "where", Call: where}}
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		return boucle.PushResult{}, errors.New("refused " + secret)
	})}

	r.run("failed push")
	testenv.Equal(t, "the tool's context", toolPath, "/iteration keeper/model scripted/tool where")
	testenv.Equal(t, "spans", log.lines.String(), `hooks start: <nil>
hooks admit: <nil>
hooks pre-run: <nil>
gather/source tide: <nil>
gather: <nil>
hooks post-context: <nil>
model scripted/tool where: <nil>
model scripted: <nil>
hooks post-llm: <nil>
commit/hooks pre-commit: <nil>
commit: <nil>
hooks post-commit: <nil>
push pusher: refused [redacted]
hooks act: <nil>
hooks done: <nil>
/iteration keeper: refused [redacted]
`)

	r.Pushers = nil
	r.Hooks = []boucle.Hook{failAt(boucle.StageAdmit, &boucle.SkipError{})}
	log.lines.Reset()
	r.run("skipped idle")
	testenv.Contains(t, log.lines.String(), "hooks admit: <nil>")
}

func TestABrokenTracerIsOneProblem(t *testing.T) {
	type tracer = func(context.Context, loop.Span) (context.Context, func(error))
	for want, trace := range map[string]tracer{
		"at the start": func(context.Context, loop.Span) (context.Context, func(error)) { panic("at the start") },
		"at the end": func(context.Context, loop.Span) (context.Context, func(error)) {
			return nil, func(error) { panic("at the end") }
		},
		"a child of that": func(context.Context, loop.Span) (context.Context, func(error)) {
			return context.Background(), nil
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, step{Files: files{"work.txt": "work"}})
			r.Trace = trace
			it := r.run("ok")
			testenv.Equal(t, "problems", len(it.Problems), 1)
			testenv.Contains(t, problems(it), want)
			testenv.Equal(t, "the work", r.git("show", "HEAD:work.txt"), "work")
		})
	}
}

func TestEventsNameTheirKindAndIterationAndHaveNoSecret(t *testing.T) {
	const secret = "a-secret-of-some-length"
	r := newRig(t, step{Do: func(_ context.Context, req boucle.Request) error {
		req.Report(boucle.Event{Text: "Looking."})
		req.Report(boucle.Event{Tool: "read"})
		req.Report(boucle.Event{Result: &boucle.CallResult{Tool: "read", Text: "not " + secret, Failed: true}})
		req.Report(boucle.Event{Usage: boucle.Usage{CostUSD: 1}})
		return nil
	}})
	r.Hooks = []boucle.Hook{leakInProblem(secret)}
	var events []boucle.Event
	r.OnEvent = func(event boucle.Event) { events = append(events, event) }

	it := r.run("ok")
	var kinds []boucle.EventKind
	for _, event := range events {
		kinds = append(kinds, event.Kind())
		testenv.Equal(t, "iteration", event.Iteration, it.ID)
	}
	testenv.Equal(t, "kinds", fmt.Sprint(kinds), "[text tool-call tool-result usage]")
	testenv.Equal(t, "result", events[2].Result.Text, "not [redacted]")
	testenv.Contains(t, testenv.Read(t, r.loop().TranscriptFile(it.ID)), "» read failed: not [redacted]")
}
