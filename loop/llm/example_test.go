package llm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/llm"
)

func ExampleFallback() {
	runner := llm.Fallback{Runners: []boucle.LLMRunner{
		llm.Claude(llm.Options{Model: "opus", Program: "claude-is-not-installed"}),
		llm.Command([]string{"tr", "a-z", "A-Z"}, llm.Options{}),
	}}
	resp, err := runner.Run(context.Background(), boucle.Request{Prompt: "hello"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Model, "said", resp.Text)
	// Output: tr said HELLO
}
