package loop_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
)

func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := exec.Command("git", "init", dir).Run(); err != nil {
		log.Fatal(err)
	}

	// For a real model, use llm.Claude(llm.Options{}).
	runner := boucle.RunnerFunc(func(_ context.Context, req boucle.Request) (boucle.Response, error) {
		if err := os.WriteFile(req.Dir+"/note.md", []byte("Hello.\n"), 0o666); err != nil {
			return boucle.Response{}, err
		}
		return boucle.Response{Text: "Wrote a note."}, nil
	})

	l, err := loop.New(loop.Config{Dir: dir, Runner: runner})
	if err != nil {
		log.Fatal(err)
	}
	it, err := l.RunOnce(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Outcome, it.Answer, it.Changes[0].Paths)
	// Output: ok Wrote a note. [note.md]
}

func ExampleLoop_Trigger() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	runner := boucle.RunnerFunc(func(_ context.Context, req boucle.Request) (boucle.Response, error) {
		if strings.Contains(req.Prompt, "Order 7 has come.") {
			fmt.Println("The model has read of the order.")
			stop()
		}
		return boucle.Response{Text: "Done."}, nil
	})
	l, err := loop.New(loop.Config{Dir: dir, Runner: runner})
	if err != nil {
		log.Fatal(err)
	}

	// A handler of your own server would do this, at any time.
	go func() {
		if err := l.Trigger(boucle.Section{Title: "An order", Text: "Order 7 has come."}); err != nil {
			log.Print(err)
		}
	}()
	fmt.Println(l.Run(ctx, 24*time.Hour))
	// Output:
	// The model has read of the order.
	// context canceled
}
