package looptest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/looptest"
)

func ExampleScript() {
	model := looptest.Script(
		looptest.Step{Text: "Step one is done."},
		looptest.Step{Err: errors.New("overloaded")},
	)
	for range 2 {
		resp, err := model.Run(context.Background(), boucle.Request{Prompt: "Go on."})
		fmt.Printf("%q %v\n", resp.Text, err)
	}
	fmt.Println(model.Prompt())
	// Output:
	// "Step one is done." <nil>
	// "" overloaded
	// Go on.
}

// This runner answers, but forgets to count tokens. For a fake that plays every
// scenario, see the test in examples/anthropic.
func ExampleTestReporting() {
	runnerFor := func(s looptest.Scenario) boucle.LLMRunner {
		if s != looptest.MeteredAnswer {
			return nil
		}
		return looptest.Script(looptest.Step{Text: "Hello.", Usage: boucle.Usage{Unpriced: true}})
	}
	err := looptest.TestReporting(context.Background(), runnerFor, looptest.ReportingOptions{NoPrice: true})
	fmt.Println(err)
	// Output:
	// metered-answer: want 120 input and 30 output tokens in Response.Usage, got 0 and 0
}
