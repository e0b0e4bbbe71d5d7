package agent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// newFolder makes an agent folder, as "boucle init" does.
func newFolder() string {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := agent.Init(context.Background(), dir, "keeper"); err != nil {
		log.Fatal(err)
	}
	return dir
}

func useScriptedModel(a *agent.Agent) error {
	a.Config.Runner = looptest.Script(looptest.Step{Text: "Waiting for a goal."})
	return nil
}

// One iteration with a part swapped, and then the agent's health.
func Example() {
	ctx := context.Background()
	dir := newFolder()
	defer os.RemoveAll(dir)

	a, err := agent.Open(dir, &agent.Options{Customize: useScriptedModel})
	if err != nil {
		log.Fatal(err)
	}
	it, err := a.RunOnce(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Agent, it.Outcome, it.Answer)
	fmt.Println(a.Status(ctx).State)
	// Output:
	// keeper ok Waiting for a goal.
	// ok
}

func ExampleRun() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir := newFolder()
	defer os.RemoveAll(dir)

	err := agent.Run(ctx, dir, &agent.RunOptions{
		Options:  agent.Options{Customize: useScriptedModel},
		Interval: 15 * time.Minute,
		OnIteration: func(it *boucle.Iteration, err error) {
			if err == nil {
				fmt.Println(it.Answer)
			}
			stop() // a real program goes on for months
		},
	})
	fmt.Println(err)
	// Output:
	// Waiting for a goal.
	// context canceled
}
