// Package chat runs a model that is behind an API, and has no program of its own.
//
// A [Runner] holds the conversation. It offers the request's tools and those of a
// [toolbox.Box], runs the model's calls, keeps within the context, counts the cost, and turns
// the provider's errors into the loop's. It reaches the provider through a [Model], which has
// one method. [Endpoint] is the Model for OpenAI-compatible chat completions, which Ollama,
// llama.cpp, vLLM, OpenRouter and OpenAI serve.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

// The defaults of a [Runner].
const (
	DefaultMaxTurns    = 100
	DefaultIdleTimeout = 15 * time.Minute
)

// A Runner is a [boucle.LLMRunner] that lets a model call tools until it answers without one.
// Only Model is required. It keeps nothing between calls, and may be used from several goroutines.
type Runner struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Model reaches the provider.
	Model Model
	// Name stands in records. The default is the Model's, if that is a [fmt.Stringer].
	Name string
	// Toolbox says what the model may do with files and commands.
	Toolbox toolbox.Box
	// ContextTokens is the size of the model's context. To keep within it, old tool output is
	// dropped, and then old turns, but never the prompt. With zero, only the provider's refusal does that.
	ContextTokens int
	// MaxTurns is the most replies that one call may take. The default is [DefaultMaxTurns].
	MaxTurns int
	// Prices are the model's. If nil, a call is unpriced unless the provider names its cost.
	Prices *Prices
	// IdleTimeout stops a model that has sent nothing for this long. The default is [DefaultIdleTimeout].
	IdleTimeout time.Duration

	// second is the unit of the waits between tries. Tests shorten it.
	second time.Duration
}

// Prices are in US dollars for a million tokens. The zero value is a model that costs nothing.
type Prices struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// InputUSD is also charged for tokens that the provider has cached.
	InputUSD float64
	// OutputUSD covers the model's thinking too.
	OutputUSD float64
}

// String returns the runner's name.
func (r *Runner) String() string {
	if named, ok := r.Model.(fmt.Stringer); ok {
		return cmp.Or(r.Name, named.String())
	}
	return cmp.Or(r.Name, "chat")
}

// Run implements [boucle.LLMRunner]. The transcript gets a line of JSON for each reply,
// with the results of its calls.
func (r *Runner) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	if r.Model == nil {
		return boucle.Response{}, errors.New("chat: Runner.Model is required")
	}
	run := r.start(ctx, req)
	err := run.converse(ctx)
	return run.resp, err
}

// SelfCheck implements [boucle.Checker]. It passes the call on to the Model, if that is one.
func (r *Runner) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	findings := parts.Check(ctx, r.Model, scope, it)
	for i := range findings {
		findings[i].Area = "model " + r.String()
	}
	return findings
}
