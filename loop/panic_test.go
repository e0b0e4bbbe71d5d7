package loop_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// Each of these parts panics in one method.
type (
	panicsInName   struct{ boucle.ContextSource }
	panicsInString struct{ boucle.LLMRunner }
	panicsInTools  struct{ boucle.MemoryStore }
	panicsInWrite  struct{}
)

func (panicsInName) Name() string               { panic("boom") }
func (panicsInString) String() string           { panic("boom") }
func (panicsInTools) Tools() []boucle.Tool      { panic("boom") }
func (panicsInWrite) Write([]byte) (int, error) { panic("boom") }

// reportFromGoroutine reports three events, as a runner that reads a stream does.
func reportFromGoroutine(_ context.Context, req boucle.Request) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 3 {
			req.Report(boucle.Event{Text: "Working."})
		}
	}()
	<-done
	return nil
}

func TestAPanicBesideTheWorkIsOneProblem(t *testing.T) {
	cases := map[string]func(*rig){
		"source 1": func(r *rig) { r.Sources = []boucle.ContextSource{panicsInName{source("s")}} },
		"model":    func(r *rig) { r.Runner = panicsInString{r.model} },
		"memory":   func(r *rig) { r.Memory = panicsInTools{} },
		"events":   func(r *rig) { r.OnEvent = func(boucle.Event) { panic("boom") } },
	}
	for problemSource, breakPart := range cases {
		t.Run(problemSource, func(t *testing.T) {
			r := newRig(t, step{Do: reportFromGoroutine})
			breakPart(r)
			r.run("ok")
			problems := r.records()[0].Problems
			testenv.Equal(t, "problems", len(problems), 1)
			testenv.Contains(t, fmt.Sprint(problems), problemSource, "panic: boom")
		})
	}
}

func TestAPanicInTheLoggerStopsNothing(t *testing.T) {
	r := newRig(t)
	r.Logger = slog.New(slog.NewTextHandler(panicsInWrite{}, nil))
	it := r.run("ok")
	testenv.Equal(t, "records", ids(r.records()), it.ID)
}

// A nil pointer makes an error that is not nil, and whose methods panic.
func TestANilPointerAsAnErrorIsRecorded(t *testing.T) {
	r := newRig(t, step{Err: (*boucle.QuotaError)(nil)})
	testenv.Contains(t, r.run("failed model").Detail, "nil pointer")

	r.Hooks = []boucle.Hook{failAt(boucle.StageAdmit, (*boucle.SkipError)(nil))}
	testenv.Contains(t, r.run("failed hook").Detail, "nil pointer")
	testenv.Equal(t, "records", len(r.records()), 2)
}
