package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
)

const (
	scope = "github.com/boucle-go/boucle/examples/otel"
	// flushTimeout is the longest that a dead collector can hold up the end of an iteration.
	flushTimeout = 5 * time.Second
)

// A tracer makes spans of one agent's iterations, of which only one runs at a time.
type tracer struct {
	provider func() (*sdktrace.TracerProvider, error)

	mu sync.Mutex
	// modelCall has the span of the latest call of the model, which is the parent of its tools' spans.
	modelCall context.Context
}

// startSpan is the loop's Config.Trace.
func (t *tracer) startSpan(ctx context.Context, s loop.Span) (context.Context, func(error)) {
	it := boucle.FromContext(ctx)
	provider, err := t.provider()
	if err != nil {
		it.AddProblem(boucle.Problem{Source: "otel", Text: err.Error(), ForOperator: true})
		return ctx, nil
	}
	name, options := describe(s, it.ID)
	ctx, span := provider.Tracer(scope).Start(ctx, name, options...)
	if s.Kind == loop.SpanModel {
		t.mu.Lock()
		t.modelCall = ctx
		t.mu.Unlock()
	}

	before := it.Snapshot()
	return ctx, func(err error) {
		span.SetAttributes(results(s.Kind, before, it.Snapshot())...)
		if err != nil {
			span.SetStatus(codes.Error, err.Error())
			span.SetAttributes(semconv.ErrorTypeKey.String(cmp.Or(string(it.Snapshot().Reason), "_OTHER")))
		}
		span.End()
		if s.Kind == loop.SpanIteration { // the process may exit next
			flush(ctx, provider)
		}
	}
}

// describe returns a span's name, and what is known of it at its start.
func describe(s loop.Span, iteration string) (string, []trace.SpanStartOption) {
	switch s.Kind {
	case loop.SpanIteration:
		return "invoke_agent " + s.Name, []trace.SpanStartOption{trace.WithAttributes(
			semconv.GenAIOperationNameInvokeAgent,
			semconv.GenAIAgentName(s.Name),
			semconv.GenAIConversationID(iteration),
		)}
	case loop.SpanModel:
		return "chat " + s.Name, []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
			semconv.GenAIOperationNameChat,
			semconv.GenAIRequestModel(s.Name),
			semconv.GenAIConversationID(iteration),
		)}
	case loop.SpanTool:
		return "execute_tool " + s.Name, []trace.SpanStartOption{trace.WithAttributes(
			semconv.GenAIOperationNameExecuteTool,
			semconv.GenAIToolName(s.Name),
		)}
	}
	return strings.TrimSpace(string(s.Kind) + " " + s.Name), nil
}

// results returns what the record has gained during a span.
func results(kind loop.SpanKind, before, after boucle.Record) []attribute.KeyValue {
	if kind != loop.SpanIteration && kind != loop.SpanModel {
		return nil
	}
	attributes := []attribute.KeyValue{
		providerOf(after.Model),
		semconv.GenAIUsageInputTokens(int(after.InputTokens - before.InputTokens)),
		semconv.GenAIUsageOutputTokens(int(after.OutputTokens - before.OutputTokens)),
		attribute.Float64("boucle.cost_usd", after.CostUSD-before.CostUSD),
	}
	if kind == loop.SpanModel {
		return append(attributes, semconv.GenAIResponseModel(after.Model))
	}
	return append(attributes,
		attribute.String("boucle.outcome", string(after.Outcome)),
		attribute.String("boucle.reason", string(after.Reason)),
		attribute.String("boucle.task", after.Task),
	)
}

// providerOf goes by the model's name, since a runner does not say whom it calls.
func providerOf(model string) attribute.KeyValue {
	hasAny := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(model, word) })
	}
	switch {
	case hasAny("claude", "sonnet", "opus", "haiku"):
		return semconv.GenAIProviderNameAnthropic
	case hasAny("gpt", "codex"):
		return semconv.GenAIProviderNameOpenAI
	case hasAny("gemini"):
		return semconv.GenAIProviderNameGCPGemini
	}
	return semconv.GenAIProviderNameKey.String("boucle")
}

// handleEvent makes a span of each tool that the runner has itself, such as its shell. The loop
// learns of those only from events, and has traced the tools that it offers.
func (t *tracer) handleEvent(event boucle.Event) {
	t.mu.Lock()
	ctx := t.modelCall
	t.mu.Unlock()
	if event.Kind() != boucle.EventToolResult || ctx == nil {
		return
	}
	result := event.Result
	// A CLI puts the name of the loop's MCP server before that of the tool.
	isTraced := func(tool boucle.Tool) bool {
		return result.Tool == tool.Name || strings.HasSuffix(result.Tool, "_"+tool.Name)
	}
	if slices.ContainsFunc(boucle.FromContext(ctx).Tools, isTraced) {
		return
	}

	name, options := describe(loop.Span{Kind: loop.SpanTool, Name: result.Tool}, event.Iteration)
	options = append(options, trace.WithTimestamp(time.Now().Add(-result.Duration)))
	_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer(scope).Start(ctx, name, options...)
	span.SetAttributes(semconv.GenAIToolCallID(event.CallID))
	if result.Failed {
		span.SetStatus(codes.Error, "")
		span.SetAttributes(semconv.ErrorTypeOther)
	}
	span.End()
}

func flush(ctx context.Context, provider *sdktrace.TracerProvider) {
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	if err := provider.ForceFlush(patient); err != nil {
		boucle.FromContext(ctx).Logger.Warn("the trace was not exported", "error", err)
	}
}
