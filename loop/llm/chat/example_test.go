package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/loop/llm/chat"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

func ExampleEndpoint() {
	runner := &chat.Runner{
		Model: &chat.Endpoint{
			URL:        "https://openrouter.ai/api/v1",
			ID:         "qwen/qwen3-coder",
			Credential: credentials.Env("OPENROUTER_API_KEY"),
		},
		Toolbox:       toolbox.Box{AllowedTools: []string{"Read", "Edit", "Grep", "Bash(go test *)"}},
		ContextTokens: 128_000,
		Prices:        &chat.Prices{InputUSD: 0.3, OutputUSD: 1.2},
	}
	fmt.Println(runner) // It is ready to be the Runner of a loop.Config.
	// Output: qwen/qwen3-coder
}

// A reader is a Model that asks for a line of a file, and then answers with it. A real one
// hands the conversation to a provider's SDK.
type reader struct{}

func (reader) Next(_ context.Context, c chat.Conversation) (chat.Reply, error) {
	if len(c.Replies) == 0 {
		args := json.RawMessage(`{"file_path": "example_test.go", "limit": 1}`)
		return chat.Reply{Calls: []chat.Call{{Name: "Read", Args: args}}}, nil
	}
	return chat.Reply{Text: c.Replies[0].Calls[0].Result}, nil
}

func Example() {
	runner := &chat.Runner{Model: reader{}}
	resp, err := runner.Run(context.Background(), boucle.Request{Prompt: "Which package is this?", Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Text)
	// Output:
	// 1	package chat_test
	// [There is more: call again with offset=2.]
}
