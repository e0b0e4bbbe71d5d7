// Customrunner runs an agent on any chat-completions endpoint, such as Ollama's.
// The model gets the agent's tools: memory, plugins and actions.
//
//	go run ./examples/customrunner -model qwen3 path/to/agent
//
// To write a runner for another provider, copy this folder. The file runner.go
// does what the loop expects of every runner, api.go speaks to the provider,
// and runner_test.go checks both against a fake, with the suites of looptest.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

// keyVar names the variable that holds the API key. A flag would show the key
// in the list of processes.
const keyVar = "CHAT_API_KEY"

func main() {
	url := flag.String("url", "http://localhost:11434/v1", "the endpoint; a key, if it needs one, goes in $"+keyVar)
	model := flag.String("model", "qwen3", "the model")
	flag.Parse()

	runner := chatRunner{url: *url, model: *model, key: os.Getenv(keyVar)}
	if err := runOnce(flag.Arg(0), runner); err != nil {
		log.Fatal(err)
	}
}

// runOnce runs one iteration of the agent in dir, with runner as its model.
func runOnce(dir string, runner boucle.LLMRunner) error {
	cfg, err := agent.Load(dir)
	if err != nil {
		return err
	}
	cfg.Runner = runner // the one line that swaps the model
	l, err := loop.New(cfg)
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
