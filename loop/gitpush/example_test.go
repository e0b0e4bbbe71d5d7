package gitpush_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/looptest"
)

func Example() {
	root, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(root)
	dir, remote := root+"/agent", root+"/remote.git"
	if exec.Command("git", "init", dir).Run() != nil || exec.Command("git", "init", "--bare", remote).Run() != nil {
		log.Fatal("git init failed")
	}

	l, err := loop.New(loop.Config{
		Dir: dir,
		Runner: looptest.Script(
			looptest.Step{Files: map[string]string{"sum.txt": "2 + 2 = 5"}},
			looptest.Step{Files: map[string]string{"sum.txt": "2 + 2 = 4"}}),
		Pushers: []boucle.Pusher{gitpush.Pusher{Dir: dir, URL: remote, Verify: []string{"grep '= 4' sum.txt"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		it, _ := l.RunOnce(context.Background())
		fmt.Printf("%s %q sent=%v\n", it.Outcome, it.Reason, it.Pushes[0].Sent)
	}
	// Output:
	// failed "verify" sent=false
	// ok "" sent=true
}
