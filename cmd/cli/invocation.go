package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/transcript"
	"github.com/boucle-go/boucle/loop/agent"
)

// An invocation is one run of the program: its flags, and the agent once a
// command has opened it.
type invocation struct {
	ctx  context.Context
	opts Options
	log  *slog.Logger

	// The flags that every command has.
	root    string
	envFile string
	json    bool

	// started says that a command has begun, so that an error is no longer one of usage.
	started bool
	// envLoaded says that envFile has been read.
	envLoaded bool

	// agent and standIn are set by open. From then on ctx carries standIn, which
	// collects the secrets that have to be kept out of the last error.
	agent   *agent.Agent
	standIn *boucle.Iteration
}

// agentDir returns the folder that --root names, or else the nearest agent's.
func (v *invocation) agentDir() (string, error) {
	if v.root != "" {
		return paths.Expand(v.root), nil
	}
	if here, err := os.Getwd(); err == nil {
		if dir, found := agent.Find(here); found {
			return dir, nil
		}
	}
	if dir := os.Getenv("BOUCLE_ROOT"); dir != "" {
		return dir, nil
	}
	return "", errors.New(v.withOwnName(
		`there is no boucle.toml here or above: run "boucle init", or name the agent folder with --root`))
}

// agentOptions give an agent this program's name, output and parts.
func (v *invocation) agentOptions() agent.Options {
	customize := func(a *agent.Agent) error {
		a.Config.Logger = v.log
		if isTerminal(os.Stderr) {
			a.Config.OnEvent = printEvent
		}
		if v.opts.Customize == nil {
			return nil
		}
		return v.opts.Customize(a)
	}
	return agent.Options{Program: v.opts.Name, Customize: customize}
}

// open opens the agent, even if its configuration is broken.
func (v *invocation) open() error {
	if v.agent != nil {
		return nil
	}
	dir, err := v.agentDir()
	if err != nil {
		return err
	}
	opts := v.agentOptions()
	v.agent, err = agent.Open(dir, &opts)
	if err != nil {
		return err
	}
	v.standIn = v.agent.Iteration(v.ctx)
	v.standIn.ID = os.Getenv("BOUCLE_ITERATION") // so that a memory stored by a model names its iteration
	v.ctx = boucle.NewContext(v.ctx, v.standIn)
	return nil
}

// openSound opens the agent, and fails if its configuration cannot be used.
func (v *invocation) openSound() error {
	if err := v.open(); err != nil {
		return err
	}
	return v.agent.Err
}

// forgetAgent drops an agent that was opened before all the flags had been read.
func (v *invocation) forgetAgent(ctx context.Context) {
	v.ctx = ctx
	v.agent = nil
	v.standIn = nil
}

func (v *invocation) secrets() []string {
	if v.standIn == nil {
		return nil
	}
	return v.standIn.Secrets()
}

// loadEnvFile sets the variables in the --env-file. It only warns of trouble
// with the file, so that a run can still record and report what it lacks.
func (v *invocation) loadEnvFile() {
	if v.envFile == "" || v.envLoaded {
		return
	}
	v.envLoaded = true
	vars, err := schedule.ReadEnv(v.envFile)
	if err != nil {
		v.log.Warn(err.Error())
	}
	for name, value := range vars {
		if err := os.Setenv(name, value); err != nil {
			v.log.Warn(err.Error())
		}
	}
}

// printEvent shows a person at a terminal what the model is doing.
func printEvent(e boucle.Event) {
	if line := transcript.Describe(e, 160); line != "" {
		fmt.Fprintln(os.Stderr, "  »", line)
	}
}
