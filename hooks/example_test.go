package hooks_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func ExampleBudget() {
	dir, _ := os.MkdirTemp("", "agent")
	defer os.RemoveAll(dir)
	l, err := loop.New(loop.Config{
		Dir:    dir,
		Runner: looptest.Script(looptest.Step{Usage: boucle.Usage{CostUSD: 6}}),
		Hooks:  []boucle.Hook{hooks.Secrets{}, hooks.Budget{DailyUSD: 5}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		it, _ := l.RunOnce(context.Background())
		fmt.Printf("%s %q\n", it.Outcome, it.Detail)
	}
	// Output:
	// ok ""
	// skipped "$6.00 spent today, of $5.00 ([budget] daily_usd)"
}
