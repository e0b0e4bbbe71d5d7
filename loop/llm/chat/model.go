package chat

import (
	"context"
	"encoding/json"

	"github.com/boucle-go/boucle"
)

// A Model is all that a [Runner] needs of a provider.
type Model interface {
	// Next sends the conversation, which it must not change, and returns the model's next
	// reply. It returns soon after ctx ends, and may be called from several goroutines.
	//
	// For an error of the provider's it returns a [*Refusal]. The runner tries again after
	// one that may pass, after a network error, and after one that wraps
	// [boucle.ErrUnavailable]. Any other error ends the call as it is.
	Next(ctx context.Context, c Conversation) (Reply, error)
}

// A Conversation is what a [Model] sends.
type Conversation struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// System is the system prompt, and may be empty.
	System string
	// Prompt is the first message, and the only one of the user's.
	Prompt string
	// Replies are the model's earlier ones. Each has calls, and each call has its result.
	Replies []Reply
	// Tools are on offer. Each has a schema of an object with "properties".
	Tools []boucle.Tool
	// Heard takes each piece of the reply's text as it comes, and "" for any other piece.
	// That keeps the idle deadline away. A Model that does not stream need not call it.
	// One that does calls it from one goroutine at a time, and only until Next returns.
	Heard func(piece string)
}

// A Reply is one message of the model's.
type Reply struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Text is what the model said, without its thinking.
	Text string `json:"text,omitempty"`
	// Calls are the tools that it wants run. A reply without any is its answer.
	Calls []Call `json:"calls,omitempty"`
	// Usage has the tokens of this one exchange, and its cost if the provider has named that.
	// Without tokens, the runner estimates them.
	Usage boucle.Usage `json:"usage"`
	// CutOff says that the provider ended the reply early, as at its limit on output.
	CutOff bool `json:"cut_off,omitempty"`
	// Native is kept for the Model, which finds it in later conversations. It is for
	// what the provider wants sent back, such as signed thinking.
	Native json.RawMessage `json:"-"`
}

// A Call is the model's request to run a tool. The runner fills in the result.
type Call struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID ties the result to the call. The runner replaces one that is empty or repeated.
	ID string `json:"id"`
	// Name is the tool's.
	Name string `json:"name"`
	// Args is what the model wrote. In a conversation it is always a JSON object.
	Args json.RawMessage `json:"args"`
	// Result is what the tool returned, or its error. In a conversation it is never empty.
	Result string `json:"result"`
	// Failed says that Result is an error.
	Failed bool `json:"failed,omitempty"`
	// Native is like [Reply.Native].
	Native json.RawMessage `json:"-"`
}
