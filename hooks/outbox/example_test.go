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

func ExampleKindFor() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	type order struct {
		Litres int `json:"litres" minimum:"1" maximum:"50"`
	}
	send := func(_ context.Context, id string, o order) (string, error) {
		fmt.Println("ordering", o.Litres, "litres") // pass id on as the idempotency key
		return "Ordered.", nil
	}
	orderOil := outbox.KindFor("order_oil", "Order lamp oil.", nil, send)
	box := outbox.Outbox{Kinds: []outbox.Kind{orderOil}}

	// The scripted model orders in the first of two iterations.
	call := looptest.Call{Tool: "order_oil", Args: `{"litres":20}`}
	l, err := loop.New(loop.Config{
		Dir:     dir,
		Runner:  looptest.Script(looptest.Step{Calls: []looptest.Call{call}}),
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
