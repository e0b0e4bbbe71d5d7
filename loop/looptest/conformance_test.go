package looptest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestACarelessRunnerBreaksEveryRule(t *testing.T) {
	alwaysDone := func(looptest.Scenario) boucle.LLMRunner { return looptest.Script() }
	err := looptest.TestRunner(t.Context(), alwaysDone)
	testenv.Fails(t, err, "echo:", "silence:", "hang:", "limit:", "unauthorized:", "use-tool:")
}

func TestRunnerAsksOnlyForItsReleasedScenarios(t *testing.T) {
	var asked []looptest.Scenario
	err := looptest.TestRunner(t.Context(), func(s looptest.Scenario) boucle.LLMRunner {
		asked = append(asked, s)
		return nil
	})
	testenv.Fails(t, err, "left out")
	testenv.Equal(t, "scenarios", fmt.Sprint(asked), "[echo silence hang limit unauthorized use-tool]")
}

func TestAPanicFailsEvenAScenarioThatExpectsAnError(t *testing.T) {
	broken := boucle.RunnerFunc(func(context.Context, boucle.Request) (boucle.Response, error) { panic("boom") })
	err := looptest.TestRunner(t.Context(), func(looptest.Scenario) boucle.LLMRunner { return broken })
	testenv.Fails(t, err, "silence: panic: boom", "hang: panic: boom")
	testenv.Equal(t, "failed scenarios", strings.Count(err.Error(), "panic: boom"), 6)
}
