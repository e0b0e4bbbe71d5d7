package hooks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func ExampleGuards() {
	root, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	dir := filepath.Join(root, "agent")
	stateDir := filepath.Join(root, "state")
	if err := exec.Command("git", "init", dir).Run(); err != nil {
		log.Fatal(err)
	}

	// Beside its work, this model writes a secret and gives itself a shell.
	model := looptest.Script(looptest.Step{Files: map[string]string{
		"notes.md":          "The lamp is lit.",
		".env":              "PASSWORD=swordfish",
		"allowed-tools.txt": "Bash",
	}})
	guards := hooks.Guards{}
	l, err := loop.New(loop.Config{
		Dir:      dir,
		StateDir: stateDir,
		Runner:   model,
		Hooks:    []boucle.Hook{guards},
	})
	if err != nil {
		log.Fatal(err)
	}
	it, err := l.RunOnce(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("committed:", it.Changes[0].Paths)

	// A person can review what was undone, and accept or discard it.
	undone, err := guards.Guard(stateDir).Undone()
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range undone {
		fmt.Println("undone:", change.Path)
	}
	// Output:
	// committed: [notes.md]
	// undone: allowed-tools.txt
}

func ExampleBudget() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	l, err := loop.New(loop.Config{
		Dir:    dir,
		Runner: looptest.Script(looptest.Step{Usage: boucle.Usage{CostUSD: 6}}),
		Hooks:  []boucle.Hook{hooks.Guards{}, hooks.Budget{DailyUSD: 5}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		it, err := l.RunOnce(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", it.Outcome, it.Detail)
	}
	// Output:
	// ok ""
	// skipped "$6.00 spent today, of $5.00 (hooks.Budget.DailyUSD)"
}
