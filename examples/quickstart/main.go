// Quickstart makes an agent folder and runs real iterations in it. It needs no
// account: a few rules stand in for the model, unless you pass -claude.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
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

func main() {
	dir := flag.String("dir", "", "the agent folder to make (default: a new temporary one)")
	claude := flag.Bool("claude", false, "use the Claude CLI, with your login, in place of the rules")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *dir, *claude); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string, claude bool) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "boucle-quickstart-"); err != nil {
			return err
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		return errors.New(dir + " is not empty: name a new folder")
	}
	// A repository of its own, even inside another.
	if err := git("init", "-q", "-b", "main", "--", dir); err != nil {
		return err
	}
	if _, err := agent.Init(ctx, dir, "quickstart"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, goalFile), []byte(goal), 0o666); err != nil {
		return err
	}

	cfg, err := agent.Load(dir)
	if err != nil {
		return err
	}
	cfg.Logger = slog.New(slog.DiscardHandler)
	fmt.Println("Agent folder:", cfg.Dir)
	if !claude {
		cfg.Runner = boucle.RunnerFunc(rules)
		fmt.Println("The runner is rule-based, not a model. The rest is the real loop.")
	}
	l, err := loop.New(cfg)
	if err != nil {
		return err
	}
	for i := range 3 {
		it, err := l.RunOnce(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("\nIteration %d, %s: %s%s\n", i+1, it.Outcome, it.Answer, it.Detail)
	}

	fmt.Println("\nThe commits:")
	if err := git("-C", dir, "--no-pager", "log", "--reverse", "--format=%n%h %s", "--name-only"); err != nil {
		return err
	}
	fmt.Printf(`
Next, write a goal of your own in %s, then:

  go install ./cmd/boucle
  boucle --root %[2]q run --dry-run   # see the prompt
  boucle --root %[2]q run             # give it to Claude
`, goalFile, cfg.Dir)
	return nil
}

func git(args ...string) error {
	cmd := exec.Command("git", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
