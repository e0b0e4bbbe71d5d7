// Customrunner runs one iteration of an agent with a runner that is made in Go: here, the
// one for a chat-completions endpoint, such as Ollama's. The model gets the agent's own
// tools, and the file tools that its allowed-tools.txt names.
//
//	go run ./examples/customrunner -model qwen3 path/to/agent
//
// For a provider with another API, see examples/anthropic.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/llm/chat"
)

// keyVar names the variable that holds the API key. A flag would show the key
// in the list of processes.
const keyVar = "CHAT_API_KEY"

func main() {
	url := flag.String("url", "http://localhost:11434/v1", "the endpoint; a key, if it needs one, goes in $"+keyVar)
	model := flag.String("model", "qwen3", "the model")
	flag.Parse()

	endpoint := &chat.Endpoint{URL: *url, ID: *model}
	if os.Getenv(keyVar) != "" {
		endpoint.Credential = credentials.Env(keyVar)
	}
	if err := runOnce(flag.Arg(0), endpoint); err != nil {
		log.Fatal(err)
	}
}

// runOnce runs one iteration of the agent in dir, with model in place of its own.
func runOnce(dir string, model chat.Model) error {
	a, err := agent.Open(dir, nil)
	if err != nil {
		return err
	}
	a.Config.Runner = &chat.Runner{Model: model, Toolbox: a.Toolbox} // the one line that swaps the model
	l, err := loop.New(a.Config)
	if err != nil {
		return err
	}

	// A signal ends the context, so that the loop can still record the iteration.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	it, err := l.RunOnce(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %q\n", it.Outcome, it.Answer)
	return nil
}
