package inbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	box := &inbox.Inbox{}
	ask := looptest.Call{Tool: "ask", Args: `{"question":"Which region?"}`}
	model := looptest.Script(looptest.Step{Calls: []looptest.Call{ask}})
	l, err := loop.New(loop.Config{
		Dir:     dir,
		Runner:  model,
		Sources: []boucle.ContextSource{box},
		Hooks:   []boucle.Hook{box},
	})
	if err != nil {
		log.Fatal(err)
	}
	it, err := l.RunOnce(context.Background())
	if err != nil {
		log.Fatal(err)
	}

	questions, err := box.Questions(it)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("The agent asks:", questions[0].Text)
	if _, err := box.Answer(it, questions[0].ID, "The EU."); err != nil {
		log.Fatal(err)
	}

	for range 2 {
		if _, err := l.RunOnce(context.Background()); err != nil {
			log.Fatal(err)
		}
		fmt.Println("The prompt has the answer:", strings.Contains(model.Prompt(), "The EU."))
	}
	// Output:
	// The agent asks: Which region?
	// The prompt has the answer: true
	// The prompt has the answer: false
}

// A console is a chat that prints its posts, and receives the lines that it was given.
type console struct {
	mu    sync.Mutex
	typed []string
	// handled is how many of the lines have taken effect.
	handled int
}

func (*console) Post(_ context.Context, p inbox.Post) ([]string, error) {
	fmt.Println("agent:", p.Text)
	return nil, nil // with no ids, nothing counts as a reply
}

func (c *console) Receive(_ context.Context, _ time.Duration, handle func(inbox.Update) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; c.handled < len(c.typed); c.handled++ {
		fmt.Println("you:", c.typed[c.handled])
		if err := handle(inbox.Update{ID: strconv.Itoa(c.handled), Text: c.typed[c.handled]}); err != nil {
			return err
		}
	}
	return nil
}

func ExampleChat() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	state := boucle.NewState(filepath.Join(dir, "state"))

	weather := func(context.Context, string) (string, error) { return "Fog.", nil }
	box := &inbox.Inbox{
		Chat:     &console{typed: []string{"/weather", "Sound the horn."}},
		Commands: []inbox.Command{{Name: "weather", Help: "says what it is like outside", Run: weather}},
	}
	// Each iteration of a loop that has the inbox as a hook does this too.
	if err := box.Exchange(context.Background(), &boucle.Iteration{Dir: dir, State: state}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// you: /weather
	// agent: Fog.
	// you: Sound the horn.
	// agent: Told the agent. It reads that in its next iteration.
}
