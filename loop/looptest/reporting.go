package looptest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/boucle-go/boucle"
)

// The scenarios of [TestReporting].
//
// A turn is one reply of the model. For every turn, the fake says in its
// provider's format that [TurnInputTokens] and [TurnOutputTokens] were used. If
// the provider gives prices, the fake gives any price above zero.
const (
	// MeteredAnswer has one turn, which answers with any text.
	MeteredAnswer Scenario = "metered-answer"
	// MeteredFailure has one turn, which calls the tool "lookup" with
	// {"word":"heron"}. From then on the fake fails, with any error that the
	// runner gives up on, and uses no more tokens.
	MeteredFailure Scenario = "metered-failure"
	// MeteredTools has three turns. The first and the second each call the tool
	// "lookup" once, with {"word":"heron"}. The third answers with any text.
	MeteredTools Scenario = "metered-tools"
	// LimitWithReset has no turn. The fake says that a usage limit is reached,
	// and that it ends in [ResetAfter], as a delay or as a time to the minute.
	LimitWithReset Scenario = "limit-with-reset"
)

// The figures that a fake gives in the scenarios of [TestReporting].
const (
	// TurnInputTokens is what each turn reads, any cached tokens included.
	TurnInputTokens = 120
	// TurnOutputTokens is what each turn writes.
	TurnOutputTokens = 30
	// ResetAfter is how long the limit of [LimitWithReset] lasts.
	ResetAfter = 3 * time.Hour
)

// resetTolerance allows for a provider that gives times only to the minute.
const resetTolerance = 2 * time.Minute

// ReportingOptions say what a provider cannot tell its runner. The zero value
// asks the most.
type ReportingOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// NoPrice says that the runner cannot know what a call costs. In place of
	// a price, it then has to set [boucle.Usage.Unpriced].
	NoPrice bool
	// EstimatedTokens says that the provider counts no tokens, and the runner
	// estimates them. Any counts above zero then pass.
	EstimatedTokens bool
	// UsageOnlyAtEnd says that the provider gives usage only once the whole
	// call is over. Events then need not carry any.
	UsageOnlyAtEnd bool
}

// TestReporting returns every way in which a runner fails to report what
// budgets and waits depend on, or nil. It adds to [TestRunner], and repeats
// none of its checks. The runner has to return:
//
//   - in [MeteredAnswer], the tokens and the price of the turn;
//   - in [MeteredFailure], an error, and beside it the tokens and the price of
//     the turn before the failure;
//   - in [MeteredTools], the tokens and the price of all three turns. Before
//     that it has to report an event for each tool call, whose Tool is "lookup"
//     or ends with that. One event has to carry the tokens of the first turn,
//     and one those of the first two together;
//   - in [LimitWithReset], a [*boucle.QuotaError] whose ResetAt is right to
//     within two minutes.
//
// For each scenario, runner returns yours, in front of a fake of its model that
// behaves that way. It returns nil for a scenario that the provider cannot
// play, and for any that it does not know, since later releases may add more.
func TestReporting(ctx context.Context, runner func(Scenario) boucle.LLMRunner, opts ReportingOptions) error {
	tools := []boucle.Tool{lookupTool(new(atomic.Int32))}
	var events eventLog
	return runTrials(ctx, runner, []trial{
		{
			scenario: MeteredAnswer,
			request:  boucle.Request{Prompt: plainPrompt},
			check:    opts.checkAnswer,
		},
		{
			scenario: MeteredFailure,
			request:  boucle.Request{Prompt: plainPrompt, Tools: tools},
			check:    opts.checkFailure,
		},
		{
			scenario: MeteredTools,
			request:  boucle.Request{Prompt: plainPrompt, Tools: tools, OnEvent: events.add},
			check:    func(got outcome) []error { return opts.checkTools(got, events.all()) },
		},
		{
			scenario: LimitWithReset,
			request:  boucle.Request{Prompt: plainPrompt},
			check:    checkReset,
		},
	})
}

func (o ReportingOptions) checkAnswer(got outcome) []error {
	if got.err != nil {
		return got.isNot("an answer")
	}
	return o.checkUsage("Response.Usage", got.resp.Usage, 1)
}

func (o ReportingOptions) checkFailure(got outcome) []error {
	if got.err == nil {
		return got.isNot("an error")
	}
	return o.checkUsage("Response.Usage beside the error", got.resp.Usage, 1)
}

func (o ReportingOptions) checkTools(got outcome, events []boucle.Event) []error {
	const toolTurns = 2
	if got.err != nil {
		return got.isNot("an answer")
	}
	faults := o.checkUsage("Response.Usage", got.resp.Usage, toolTurns+1)

	named := 0
	for _, e := range events {
		if strings.HasSuffix(e.Tool, lookupName) { // a runner may put its MCP server's name first
			named++
		}
	}
	if named < toolTurns {
		const format = "want an Event.Tool that names %q for each of its %d calls, got %d"
		faults = append(faults, fmt.Errorf(format, lookupName, toolTurns, named))
	}

	if o.UsageOnlyAtEnd {
		return faults
	}
	for turns := 1; turns <= toolTurns; turns++ {
		hasTotal := func(e boucle.Event) bool { return o.hasTokens(e.Usage, turns) }
		if !slices.ContainsFunc(events, hasTotal) {
			const format = "want an Event.Usage with the total after turn %d (%s), got none in %d events"
			faults = append(faults, fmt.Errorf(format, turns, o.describeTokens(turns), len(events)))
		}
	}
	return faults
}

// checkUsage returns what is wrong with the named usage of a number of turns.
func (o ReportingOptions) checkUsage(name string, usage boucle.Usage, turns int) []error {
	var faults []error
	if !o.hasTokens(usage, turns) {
		const format = "want %s in %s, got %d and %d"
		want := o.describeTokens(turns)
		faults = append(faults, fmt.Errorf(format, want, name, usage.InputTokens, usage.OutputTokens))
	}
	if o.NoPrice && !usage.Unpriced {
		const format = "want Unpriced to be set in %s, so that the call is not taken as free"
		faults = append(faults, fmt.Errorf(format, name))
	}
	if !o.NoPrice && (usage.CostUSD <= 0 || usage.Unpriced) {
		const format = "want a known price in %s, got %+v; if there is none, set ReportingOptions.NoPrice"
		faults = append(faults, fmt.Errorf(format, name, usage))
	}
	return faults
}

// hasTokens reports whether usage counts the tokens of a number of turns.
func (o ReportingOptions) hasTokens(usage boucle.Usage, turns int) bool {
	if o.EstimatedTokens {
		return usage.InputTokens > 0 && usage.OutputTokens > 0
	}
	return usage.InputTokens == int64(turns*TurnInputTokens) && usage.OutputTokens == int64(turns*TurnOutputTokens)
}

func (o ReportingOptions) describeTokens(turns int) string {
	if o.EstimatedTokens {
		return "some input and output tokens"
	}
	return fmt.Sprintf("%d input and %d output tokens", turns*TurnInputTokens, turns*TurnOutputTokens)
}

func checkReset(got outcome) []error {
	quota, ok := errors.AsType[*boucle.QuotaError](got.err)
	if !ok {
		return got.isNot("a *boucle.QuotaError")
	}
	earliest := got.started.Add(ResetAfter - resetTolerance)
	latest := got.ended.Add(ResetAfter + resetTolerance)
	if quota.ResetAt.Before(earliest) || quota.ResetAt.After(latest) {
		want := got.started.Add(ResetAfter).UTC().Format(time.RFC3339)
		resetAt := quota.ResetAt.UTC().Format(time.RFC3339)
		return []error{fmt.Errorf("want a QuotaError.ResetAt near %s, got %s", want, resetAt)}
	}
	return nil
}

// An eventLog collects the events of one call, from any goroutine.
type eventLog struct {
	mu     sync.Mutex
	events []boucle.Event
}

func (l *eventLog) add(e boucle.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
}

func (l *eventLog) all() []boucle.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
}
