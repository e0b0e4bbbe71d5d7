package tasks_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
	"github.com/boucle-go/boucle/loop/tasks"
)

func Example() {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// With Repos, each task would get a checkout and a branch.
	box := &inbox.Inbox{}
	queue := &tasks.Queue{Inbox: box, Sources: []tasks.Source{&helpdesk{}}}
	done := looptest.Call{Tool: tasks.ToolDone, Args: `{"title":"Reset the password","summary":"It had expired."}`}
	l, err := loop.New(loop.Config{
		Dir:     dir,
		Runner:  looptest.Script(looptest.Step{Calls: []looptest.Call{done}}),
		Sources: []boucle.ContextSource{box, queue},
		Hooks:   []boucle.Hook{box, queue},
		Pushers: queue.Pushers(),
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		it, err := l.RunOnce(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s%s\n", it.Outcome, it.Task, it.Detail)
	}
	// Output:
	// The helpdesk is told that T-1 is done: It had expired.
	// ok: T-1
	// skipped: there is no task to work on
}

// A helpdesk is a [tasks.Source] with one ticket.
type helpdesk struct{ isClosed bool }

func (*helpdesk) Name() string { return "helpdesk" }

func (h *helpdesk) Tasks(context.Context, *boucle.Iteration) ([]tasks.Task, error) {
	if h.isClosed {
		return nil, nil
	}
	return []tasks.Task{{ID: "T-1", Title: "I cannot log in"}}, nil
}

func (h *helpdesk) Update(_ context.Context, _ *boucle.Iteration, status tasks.Status) error {
	fmt.Printf("The helpdesk is told that %s is %s: %s\n", status.ID, status.State, status.Summary)
	h.isClosed = status.State.HasEnded()
	return nil
}
