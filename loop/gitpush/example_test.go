package gitpush_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/looptest"
)

func Example() {
	root, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	dir := filepath.Join(root, "agent")
	if err := exec.Command("git", "init", dir).Run(); err != nil {
		log.Fatal(err)
	}
	remote := filepath.Join(root, "remote.git")
	if err := exec.Command("git", "init", "--bare", remote).Run(); err != nil {
		log.Fatal(err)
	}

	// The model's first answer fails the check, and its second passes.
	model := looptest.Script(
		looptest.Step{Files: map[string]string{"sum.txt": "2 + 2 = 5"}},
		looptest.Step{Files: map[string]string{"sum.txt": "2 + 2 = 4"}},
	)
	pusher := gitpush.Pusher{Dir: dir, URL: remote, Verify: []string{"grep '= 4' sum.txt"}}
	l, err := loop.New(loop.Config{Dir: dir, Runner: model, Pushers: []boucle.Pusher{pusher}})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		it, err := l.RunOnce(context.Background())
		if it == nil { // any other error is also in the iteration
			log.Fatal(err)
		}
		fmt.Printf("%s %q sent=%v\n", it.Outcome, it.Reason, it.Pushes[0].Sent)
	}
	// Output:
	// failed "verify" sent=false
	// ok "" sent=true
}
