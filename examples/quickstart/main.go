// Quickstart makes a small repository and an agent, and runs real iterations in which tasks
// go to branches. It needs no account: a few rules stand in for the model, unless you pass -claude.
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
	"github.com/boucle-go/boucle/loop/tasks"
)

// cookbook has the files of the repository that the agent works in.
var cookbook = map[string]string{
	"pancakes.md": "# Pancakes\n\n- 3 cups of milk\n- 2 cups of flour\n",
	"custard.md":  "# Custard\n\n- 2 cups of cream\n",
}

// backlog is what the agent is to do. Only the first task says how large a cup is.
var backlog = []tasks.Draft{
	{ID: "1-pancakes", Title: "Put pancakes.md in metric units", Text: "Remember that one cup is 240 ml."},
	{ID: "2-custard", Title: "Put custard.md in metric units", Text: "It measures in cups too."},
}

const nextSteps = `
Next, merge a branch in %s, and see its task end:

  go install ./cmd/boucle
  boucle --root %[2]q run
  boucle --root %[2]q tasks list

"boucle serve" and "boucle status --all" list this agent too, until you delete those folders.
For a repository of your own, see docs/tasks.md.
`

func main() {
	dir := flag.String("dir", "", "the folder to make both in (default: a new temporary one)")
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
	repo := filepath.Join(dir, "cookbook")
	agentDir := filepath.Join(dir, "agent")
	if err := makeRepository(ctx, repo); err != nil {
		return err
	}
	if err := makeAgent(ctx, agentDir, repo); err != nil {
		return err
	}
	fmt.Println("Repository:  ", repo)
	fmt.Println("Agent folder:", agentDir)

	if err := runAgent(ctx, agentDir, useClaude); err != nil {
		return err
	}

	fmt.Println("\nThe branches that wait for your review:")
	err = git(ctx, "-C", repo, "--no-pager", "log", "--reverse", "--branches=boucle", "--not", "main",
		"--format=%n%D: %s", "--patch", "--unified=0")
	if err != nil {
		return err
	}
	fmt.Printf(nextSteps, repo, agentDir)
	return nil
}

// runAgent loads the agent in dir, and runs an iteration for each task, and one more.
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

	for n := 1; n <= len(backlog)+1; n++ {
		// RunOnce builds the prompt, calls the runner, and commits and pushes what that changed.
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

func makeRepository(ctx context.Context, dir string) error {
	if err := git(ctx, "init", "-q", "-b", "main", "--", dir); err != nil {
		return err
	}
	for name, content := range cookbook {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	if err := git(ctx, "-C", dir, "add", "-A"); err != nil {
		return err
	}
	return git(ctx, "-C", dir, "-c", "user.name=Cook", "-c", "user.email=cook@example.com",
		"-c", "commit.gpgSign=false", "commit", "-q", "--no-verify", "-m", "Add two recipes")
}

// makeAgent makes dir an agent folder, as "boucle init --repo" does, and gives it the backlog.
func makeAgent(ctx context.Context, dir, repo string) error {
	// The agent gets a repository of its own. If dir is inside another, InitForRepo would use that one.
	if err := git(ctx, "init", "-q", "-b", "main", "--", dir); err != nil {
		return err
	}
	if _, err := agent.InitForRepo(ctx, dir, "quickstart", repo); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, "tasks", "01-first.md")); err != nil {
		return err
	}
	a, err := agent.Open(dir, nil)
	if err != nil {
		return err
	}
	for _, draft := range backlog {
		if _, err := a.AddTask(ctx, draft); err != nil {
			return err
		}
	}
	return nil
}

// git runs git, and lets it print to the terminal.
func git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
