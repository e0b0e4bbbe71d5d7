package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// waitForGo is part of a model's script. It writes ~/started, and then waits
// until the test writes ~/go.
const waitForGo = `
echo $$ > ~/started
until [ -e ~/go ]; do sleep 0.01; done
`

func TestEveryRereadsTheConfiguration(t *testing.T) {
	t.Parallel()
	const config = `
[agent]
name = 'first'
[loop]
stall_after = 0
[security]
protected = []`
	a := scripted(t, `echo $BOUCLE_AGENT >> ~/names; echo done`, config)
	run := a.start("names", "--every", "50ms")

	renamed := strings.Replace(testenv.Read(t, a.dir, "boucle.toml"), "first", "second", 1)
	testenv.Write(t, a.dir, "boucle.toml", renamed)
	testenv.Eventually(t, "the new name", func() bool {
		return strings.Contains(testenv.Read(t, a.home, "names"), "second")
	})

	testenv.Must(t, run.Process.Signal(os.Interrupt))
	testenv.Must(t, run.Wait())
}

func TestLogFollowsALiveRun(t *testing.T) {
	t.Parallel()
	a := scripted(t, "echo thinking"+waitForGo+"echo finished", "")
	run := a.start("started")

	followed, err := os.Create(a.home + "/followed")
	testenv.Must(t, err)
	defer followed.Close()
	follow := a.command("log", "--follow")
	follow.Stdout = followed
	a.background(follow)
	testenv.Eventually(t, "live output", func() bool {
		return strings.Contains(testenv.Read(t, followed.Name()), "thinking")
	})

	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, run.Wait())
	testenv.Must(t, follow.Wait())
	testenv.Contains(t, testenv.Read(t, followed.Name()), "thinking", "Outcome:", "ok", "finished")
}
