package outbox_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func ExampleNewKind() {
	dir, _ := os.MkdirTemp("", "agent")
	defer os.RemoveAll(dir)

	type order struct{ Litres int }
	box := outbox.Outbox{Kinds: []outbox.Kind{outbox.NewKind("order_oil", "Order lamp oil.",
		`{"type":"object","properties":{"litres":{"type":"integer"}}}`, nil,
		func(_ context.Context, id string, o order) (string, error) {
			fmt.Println("ordering", o.Litres, "litres") // pass id on as the idempotency key
			return "Ordered.", nil
		})}}

	l, err := loop.New(loop.Config{
		Dir:     dir,
		Runner:  looptest.Script(looptest.Step{Calls: []looptest.Call{{Tool: "order_oil", Args: `{"litres":20}`}}}),
		Sources: []boucle.ContextSource{box},
		Hooks:   []boucle.Hook{box},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		if _, err := l.RunOnce(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
	// Output: ordering 20 litres
}
