package e2e

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// servedHome returns a server for twenty agents that each have that many iterations, a remote,
// twenty tasks and a question. The first is named agent-0.
func servedHome(b *testing.B, iterations int) (*household.Home, *household.Server) {
	home := household.New(b)
	var agents []*household.Agent
	for n := range 20 {
		remote := testenv.Dir(b)
		testenv.Git(b, remote, "init", "-q", "--bare")
		var files []string
		for task := range 20 {
			files = append(files, fmt.Sprintf("tasks/%d.md", task), "# Polish a lens\n")
		}
		a := home.Agent(fmt.Sprint("agent-", n), "[tasks]\n[[repos]]\nurl = '"+remote+"'\n", files...)
		a.AddHistory(iterations)
		a.Run(`echo work > work.txt; boucle ask "Which lens?" >&2`)
		agents = append(agents, a)
	}
	return home, home.Serve(agents...)
}

func BenchmarkPagesAfterAYearAgainstAfterADay(b *testing.B) {
	home, old := servedHome(b, 35_000)
	_, young := servedHome(b, 96)
	for _, page := range []struct{ name, path string }{
		{"home", "/"},
		{"agent", "/agents/agent-0"},
		{"iterations", "/agents/agent-0/iterations"},
		{"iteration", "/agents/agent-0/iterations/last"},
		{"metrics", "/metrics"},
	} {
		b.Run(page.name, func(b *testing.B) {
			size := 0
			first := timed(func() { size = len(old.Get(page.path)) })
			versus(b, func() { old.Get(page.path) }, func() { young.Get(page.path) })
			b.ReportMetric(float64(first.Milliseconds()), "ms-first")
			b.ReportMetric(float64(size)/1000, "KB")
		})
	}
	b.Run("report", func(b *testing.B) {
		size := 0
		for b.Loop() {
			size = len(home.Boucle("--root", home.Dir+"/agents/agent-0", "report"))
		}
		b.ReportMetric(float64(size)/1000, "KB")
	})
}
