package looptest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestACarelessRunnerBreaksEveryRule(t *testing.T) {
	err := looptest.TestRunner(t.Context(), func(looptest.Scenario) boucle.LLMRunner { return looptest.Script() })
	testenv.Fails(t, err, "echo:", "silence:", "hang:", "limit:", "unauthorized:", "use-tool:")
	testenv.Fails(t, looptest.TestRunner(t.Context(), func(looptest.Scenario) boucle.LLMRunner { return nil }), "left out")
}

func ExampleScript() {
	model := looptest.Script(looptest.Step{Text: "Step one is done."}, looptest.Step{Err: errors.New("overloaded")})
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
