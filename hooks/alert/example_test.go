package alert_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	pager := alert.ChannelFunc(func(_ context.Context, m alert.Message) error {
		fmt.Println(m.Title())
		return nil
	})
	// The model's login is refused twice, and then works.
	refused := looptest.Step{Err: boucle.ErrAuth}
	l, err := loop.New(loop.Config{
		Name:   "keeper",
		Dir:    dir,
		Runner: looptest.Script(refused, refused),
		Hooks:  []boucle.Hook{alert.Alerter{Channels: []alert.Channel{pager}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		_, _ = l.RunOnce(context.Background()) // the alerter reports the failures
	}
	// Output:
	// [boucle] keeper: failing (auth)
	// [boucle] keeper: recovered
}
