// Quickstart makes an agent folder and runs real iterations in it. It needs no
// account: a few rules stand in for the model, unless you pass -claude.
//
// To run an agent from a program of your own, start from runAgent.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

const goalFile = "goals/01-first.md"

const goal = `# Put the recipe in metric units

In each iteration, do the first task and delete its line. Results go in recipe.md.

- Remember that one cup is 240 ml.
- Convert 3 cups of milk.
- Convert 2 cups of cream.
`

// iterations is one for each task in the goal.
const iterations = 3

const nextSteps = `
Next, write a goal of your own in %s, then:

  go install ./cmd/boucle
  boucle --root %[2]q run --dry-run   # see the prompt
  boucle --root %[2]q run             # give it to Claude
`

func main() {
	dir := flag.String("dir", "", "the agent folder to make (default: a new temporary one)")
	useClaude := flag.Bool("claude", false, "use the Claude CLI, with your login, in place of the rules")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *dir, *useClaude); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string, useClaude bool) error {
	dir, err := chooseFolder(dir)
	if err != nil {
		return err
	}
	if err := makeAgent(ctx, dir); err != nil {
		return err
	}
	fmt.Println("Agent folder:", dir)

	if err := runAgent(ctx, dir, useClaude); err != nil {
		return err
	}

	fmt.Println("\nThe commits:")
	if err := git(ctx, "-C", dir, "--no-pager", "log", "--reverse", "--format=%n%h %s", "--name-only"); err != nil {
		return err
	}
	fmt.Printf(nextSteps, goalFile, dir)
	return nil
}

// runAgent loads the agent in dir, and runs a few iterations.
func runAgent(ctx context.Context, dir string, useClaude bool) error {
	// Load turns the folder and its boucle.toml into a loop.Config, any part of which can be replaced.
	cfg, err := agent.Load(dir)
	if err != nil {
		return err
	}
	cfg.Logger = slog.New(slog.DiscardHandler) // this program prints each outcome itself
	if !useClaude {
		cfg.Runner = boucle.RunnerFunc(followRules)
		fmt.Println("The runner is rule-based, not a model. The rest is the real loop.")
	}
	l, err := loop.New(cfg)
	if err != nil {
		return err
	}

	for n := 1; n <= iterations; n++ {
		// RunOnce builds the prompt, calls the runner, and commits what that changed.
		it, err := l.RunOnce(ctx)
		if err != nil {
			return err
		}
		// A skipped iteration has no Answer, and its Detail says why.
		fmt.Printf("\nIteration %d, %s: %s%s\n", n, it.Outcome, it.Answer, it.Detail)
	}
	return nil
}

// chooseFolder returns the absolute path of dir, which must be empty or not
// exist. If dir is "", it makes a temporary folder.
func chooseFolder(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "boucle-quickstart-")
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(files) > 0 {
		return "", fmt.Errorf("%s is not empty: name a new folder", dir)
	}
	return filepath.Abs(dir)
}

// makeAgent makes dir an agent folder, as "boucle init" does, and gives it the goal.
func makeAgent(ctx context.Context, dir string) error {
	// The agent gets a repository of its own. If dir is inside another, Init would use that one.
	if err := git(ctx, "init", "-q", "-b", "main", "--", dir); err != nil {
		return err
	}
	if _, err := agent.Init(ctx, dir, "quickstart"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, goalFile), []byte(goal), 0o666)
}

// git runs git, and lets it print to the terminal.
func git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
