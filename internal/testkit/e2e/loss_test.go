package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestALossInAKilledRunIsReportedOnce(t *testing.T) {
	t.Parallel()
	const model = `
if [ ! -e ~/killed ]; then
	touch ~/killed
	echo done > memory/HOT.md
	kill -9 $(cat .boucle.lock)
fi
echo done`
	state := strings.Repeat("The lamp is lit.\n", 500)
	a := scripted(t, model, "[alerts]\ncommand = ['notify']", "memory/HOT.md", state)
	a.program("notify", notify)
	before := a.git("rev-parse", "HEAD")
	a.try("run")

	testenv.Contains(t, fmt.Sprint(a.run("ok").Problems), "memory/HOT.md was cut", "--source="+before)
	testenv.Equal(t, "later problems", len(a.run("ok").Problems), 0)
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, a.home, "alerts"), "--source="+before), 1)
}
