package boucle_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
	"github.com/boucle-go/boucle/loop/tool"
)

// A source, a hook and a tool of your own, in one loop.
func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	weather := boucle.SourceFunc("weather", func(context.Context, *boucle.Iteration) ([]boucle.Section, error) {
		return []boucle.Section{{Title: "Weather", Text: "Fog until noon."}}, nil
	})
	count := boucle.On(boucle.StageDone, func(_ context.Context, it *boucle.Iteration) error {
		var runs int
		return it.State.Update("example.runs", &runs, func() error {
			runs++
			fmt.Println("run", runs, "was", it.Outcome)
			return nil
		})
	})
	type blast struct {
		Seconds int `json:"seconds" maximum:"10"`
	}
	horn := tool.New("horn", "Sounds the foghorn.", func(_ context.Context, b blast) (boucle.ToolResult, error) {
		fmt.Println("horn for", b.Seconds, "seconds")
		return boucle.ToolResult{Text: "Sounded."}, nil
	})

	l, err := loop.New(loop.Config{
		Dir:     dir,
		Runner:  looptest.Script(looptest.Step{Calls: []looptest.Call{{Tool: "horn", Args: `{"seconds":3}`}}}),
		Sources: []boucle.ContextSource{weather},
		Hooks:   []boucle.Hook{count},
		Tools:   []boucle.Tool{horn},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := l.RunOnce(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// horn for 3 seconds
	// run 1 was ok
}
