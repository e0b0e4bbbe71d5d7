// Anthropic is the boucle command with a runner on Anthropic's own SDK, and no CLI behind it.
// It has every command, and takes its key from $ANTHROPIC_API_KEY.
//
//	go -C examples/anthropic build -o ~/bin/my-agent
//	cd path/to/agent && my-agent run
//
// To write a runner on another SDK, copy this folder. The file model.go speaks to the provider,
// and model_test.go checks the runner against a fake, with the suites of looptest.
package main

import (
	"github.com/anthropics/anthropic-sdk-go"

	"github.com/boucle-go/boucle/cmd/cli"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/llm/chat"
)

const keyVar = "ANTHROPIC_API_KEY"

func main() {
	cli.Main(cli.Options{Customize: func(a *agent.Agent) error {
		runner := &chat.Runner{
			Name:          "claude-sonnet-4-5",
			Model:         model{client: anthropic.NewClient(), id: "claude-sonnet-4-5"},
			Toolbox:       a.Toolbox,
			ContextTokens: 200_000,
			Prices:        &chat.Prices{InputUSD: 3, OutputUSD: 15},
		}
		runner.Toolbox.Withhold = append(runner.Toolbox.Withhold, credentials.Env(keyVar))
		a.EnvNames = append(a.EnvNames, keyVar)
		a.Config.Runner = runner
		return nil
	}})
}
