package cli_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle/cmd/cli"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A program with its own runner and a command of its own. In a real one, main
// is cli.Main(options).
func Example() {
	options := cli.Options{
		Name: "lighthouse",
		Customize: func(a *agent.Agent) error {
			a.Config.Runner = looptest.Script()
			return nil
		},
		Commands: []cli.Command{{
			Use:   "model",
			Short: "Say which model the agent uses",
			Run: func(ctx context.Context, call *cli.Call) error {
				a, err := call.Agent()
				if err != nil {
					return err
				}
				model := a.Status(ctx).Model
				return call.Print(model, "The model is "+model+".")
			},
		}},
	}

	ctx := context.Background()
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if _, err := agent.Init(ctx, dir, "keeper"); err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit code", cli.Run(ctx, []string{"--root", dir, "model"}, options))
	// Output:
	// The model is scripted.
	// exit code 0
}
