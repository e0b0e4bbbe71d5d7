package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// versus runs two things in turn, and reports their medians and the ratio.
func versus(b *testing.B, ours, theirs func()) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, f := range []func(){ours, theirs} {
			start := time.Now()
			f()
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(d []time.Duration) float64 { return slices.Sorted(slices.Values(d))[len(d)/2].Seconds() * 1000 }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "ms")
	b.ReportMetric(median(times[1]), "ms-baseline")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

const instant = `cat > /dev/null; echo $$ >> work.txt; echo '{"type":"result","result":"Done.","total_cost_usd":0.0001}'`

// initialised makes an agent as "boucle init" does, with an instant model.
func initialised(b *testing.B) *agent {
	a := newAgent(b, "")
	a.dir = testenv.Dir(b)
	a.program("claude", instant)
	a.boucle("init")
	a.boucle("run")
	return a
}

func BenchmarkRunAgainstBareGit(b *testing.B) {
	a, bare := initialised(b), initialised(b)
	bare.binary = "/bin/sh"
	versus(b, func() { a.boucle("run") }, func() {
		bare.boucle("-c", "claude < goals/01-first.md && git add -A && git -c user.name=a -c user.email=a@a commit -qm Iteration")
	})
}

// BenchmarkAfterAYear has 35,000 records and commits, and all the transcripts that are kept.
func BenchmarkAfterAYear(b *testing.B) {
	old, fresh := initialised(b), initialised(b)
	rec, days := old.records()[0], map[string]string{}
	var commits strings.Builder
	fmt.Fprintf(&commits, "reset refs/heads/main\nfrom %s\n", rec.Commit)
	for i := 35_000; i > 0; i-- {
		rec.Started = time.Now().UTC().Add(-time.Duration(i+96) * 15 * time.Minute)
		rec.ID = rec.Started.Format("20060102-150405-aaaaaaaa")
		line, _ := json.Marshal(rec)
		days[rec.Started.Format(time.DateOnly)] += string(line) + "\n"
		fmt.Fprintf(&commits, "commit refs/heads/main\ncommitter B <b@b> %d +0000\ndata 1\n.\nM 644 inline work.txt\ndata 24\n%s\n", rec.Started.Unix(), rec.ID)
		if i <= 200 {
			testenv.Write(b, old.dir, "logs/transcripts/"+rec.ID+".log", "")
		}
	}
	for day, lines := range days {
		testenv.Write(b, old.dir, "logs/records/"+day+".jsonl", lines)
	}
	load := exec.Command("git", "-C", old.dir, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(commits.String())
	testenv.Must(b, load.Run())
	old.git("reset", "--hard")
	for _, command := range []string{"run", "status"} {
		b.Run(command, func(b *testing.B) { versus(b, func() { old.boucle(command) }, func() { fresh.boucle(command) }) })
	}
}

func BenchmarkFiveScriptsAgainstOne(b *testing.B) {
	five, one := initialised(b), initialised(b)
	for i, a := range []*agent{one, five, five, five, five, five} {
		testenv.Write(b, a.dir, fmt.Sprint("context.d/", i), "sleep 0.2; echo slept")
	}
	versus(b, func() { five.boucle("run") }, func() { one.boucle("run") })
}

func BenchmarkFloodMemory(b *testing.B) {
	for name, flood := range map[string]string{
		"lines":    `yes '{"type":"assistant","message":{"content":[{"type":"text","text":"'$(printf %0900d 0)'"}]}}'`,
		"one-line": `tr '\0' x < /dev/zero`,
	} {
		b.Run(name, func(b *testing.B) {
			a := initialised(b)
			a.program("claude", flood+" | head -c 200000000; echo; grep VmHWM /proc/$PPID/status > ~/peak; "+instant)
			for b.Loop() {
				a.boucle("run")
			}
			var kB float64
			if _, err := fmt.Sscanf(testenv.Read(b, a.home, "peak"), "VmHWM: %f", &kB); err != nil {
				b.Skip("needs /proc")
			}
			b.ReportMetric(kB/1024, "MB")
		})
	}
}
