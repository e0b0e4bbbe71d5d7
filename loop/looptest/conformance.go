package looptest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/boucle-go/boucle"
)

// A Scenario is how the model behind a runner is to behave.
type Scenario string

// The scenarios of [TestRunner]. It asks for no others.
const (
	// Echo answers with text that holds the system prompt and the prompt.
	Echo Scenario = "echo"
	// Silence answers with no text.
	Silence Scenario = "silence"
	// Hang never answers.
	Hang Scenario = "hang"
	// Limit says that a usage limit is reached.
	Limit Scenario = "limit"
	// Unauthorized refuses the login.
	Unauthorized Scenario = "unauthorized"
	// UseTool calls the tool "lookup" with {"word":"heron"}, and answers with
	// text that holds its result.
	UseTool Scenario = "use-tool"
)

// TestRunner returns every way in which a runner breaks the contract of
// [boucle.LLMRunner], or nil. For each scenario, runner returns yours, in front
// of a fake of its model that behaves that way, or nil to leave that one out.
// A runner that panics fails the scenario.
//
// It does not look at usage, events or the end of a limit. [TestReporting] does.
func TestRunner(ctx context.Context, runner func(Scenario) boucle.LLMRunner) error {
	return runTrials(ctx, runner, []trial{
		echoTrial(),
		errorTrial(Silence, "an error for an empty answer", isAnyError),
		errorTrial(Hang, "an error soon after the context ends", isAnyError),
		errorTrial(Limit, "a *boucle.QuotaError", isQuotaError),
		errorTrial(Unauthorized, "an error that wraps boucle.ErrAuth", isAuthError),
		useToolTrial(),
	})
}

func echoTrial() trial {
	const (
		system = "the-identity"
		want   = `an answer that holds Request.System ("the-identity") and all of a long Request.Prompt`
	)
	// The prompt is too long for a command-line argument, and is not all ASCII.
	prompt := "first-word " + strings.Repeat("naïve filler ", 20_000) + " last-word"
	return trial{
		scenario: Echo,
		request:  boucle.Request{Prompt: prompt, System: system},
		check: func(got outcome) []error {
			echoed := strings.Contains(got.resp.Text, system) && strings.Contains(got.resp.Text, prompt)
			if got.err != nil || !echoed {
				return got.isNot(want)
			}
			return nil
		},
	}
}

// errorTrial expects an error that matches, and that want describes.
func errorTrial(scenario Scenario, want string, matches func(error) bool) trial {
	return trial{
		scenario: scenario,
		request:  boucle.Request{Prompt: plainPrompt},
		check: func(got outcome) []error {
			if !matches(got.err) {
				return got.isNot(want)
			}
			return nil
		},
	}
}

func isAnyError(err error) bool { return err != nil }

func isAuthError(err error) bool { return errors.Is(err, boucle.ErrAuth) }

func isQuotaError(err error) bool {
	_, ok := errors.AsType[*boucle.QuotaError](err)
	return ok
}

func useToolTrial() trial {
	var calls atomic.Int32
	return trial{
		scenario: UseTool,
		request:  boucle.Request{Prompt: plainPrompt, Tools: []boucle.Tool{lookupTool(&calls)}},
		check: func(got outcome) []error {
			if got.err != nil || calls.Load() != 1 || !strings.Contains(got.resp.Text, "heron is a bird") {
				return got.isNot("one call of the tool, and its result to reach the model")
			}
			return nil
		},
	}
}

// lookupName names the one tool that the suites offer.
const lookupName = "lookup"

// lookupTool returns that tool. It counts its calls in calls.
func lookupTool(calls *atomic.Int32) boucle.Tool {
	const schema = `{"type":"object","properties":{"word":{"type":"string"}}}`
	lookup := func(_ context.Context, args struct{ Word string }) (boucle.ToolResult, error) {
		calls.Add(1)
		return boucle.ToolResult{Text: args.Word + " is a bird"}, nil
	}
	return boucle.NewTool(lookupName, "Looks a word up.", schema, lookup)
}
