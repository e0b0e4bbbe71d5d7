package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// instantClaude stands in for the Claude CLI. It changes a file and answers at once.
const instantClaude = `
cat > /dev/null
echo $$ >> work.txt
echo '{"type":"result","result":"Done.","total_cost_usd":0.0001}'`

// initialised makes an agent as "boucle init" does, with an instant model, and runs it once.
func initialised(b *testing.B) *agent {
	a := newAgent(b, "")
	a.dir = testenv.Dir(b)
	a.program("claude", instantClaude)
	a.boucle("init")
	a.boucle("run")
	return a
}

// versus runs two things in turn, so that both meet the same load, and reports
// their medians and the ratio.
func versus(b *testing.B, subject, baseline func()) {
	var subjectTimes, baselineTimes []time.Duration
	for b.Loop() {
		subjectTimes = append(subjectTimes, timed(subject))
		baselineTimes = append(baselineTimes, timed(baseline))
	}
	subjectMedian := medianMilliseconds(subjectTimes)
	baselineMedian := medianMilliseconds(baselineTimes)
	b.ReportMetric(0, "ns/op") // the sum of the two means nothing
	b.ReportMetric(subjectMedian, "ms")
	b.ReportMetric(baselineMedian, "ms-baseline")
	b.ReportMetric(subjectMedian/baselineMedian, "ratio")
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func medianMilliseconds(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return float64(sorted[len(sorted)/2]) / float64(time.Millisecond)
}

func BenchmarkRunAgainstBareGit(b *testing.B) {
	const bareIteration = `claude < goals/01-first.md &&
git add -A &&
git -c user.name=a -c user.email=a@a commit -qm Iteration`
	a := initialised(b)
	shell := initialised(b)
	shell.binary = "/bin/sh"
	versus(b,
		func() { a.boucle("run") },
		func() { shell.boucle("-c", bareIteration) })
}

// BenchmarkAfterAYear compares a new agent with one that has a year's records
// and commits, and all the transcripts that are kept.
func BenchmarkAfterAYear(b *testing.B) {
	old := initialised(b)
	fresh := initialised(b)
	year := yearOfRecords(old.lastRecord())
	writeLogs(b, old, year)
	importCommits(b, old, year)

	for _, command := range []string{"run", "status"} {
		b.Run(command, func(b *testing.B) {
			versus(b,
				func() { old.boucle(command) },
				func() { fresh.boucle(command) })
		})
	}
}

// yearOfRecords returns a copy of rec for each quarter of an hour in a year,
// oldest first. The year ends a day ago, which leaves today's real record alone.
func yearOfRecords(rec boucle.Record) []boucle.Record {
	const (
		iterations = 35_000
		interval   = 15 * time.Minute
	)
	end := time.Now().UTC().Add(-24 * time.Hour)
	var year []boucle.Record
	for before := iterations; before > 0; before-- {
		rec.Started = end.Add(-time.Duration(before) * interval)
		rec.ID = rec.Started.Format("20060102-150405-aaaaaaaa")
		year = append(year, rec)
	}
	return year
}

// writeLogs writes the records, and an empty transcript for each of the newest.
func writeLogs(b *testing.B, a *agent, records []boucle.Record) {
	linesByDay := map[string]string{}
	for _, rec := range records {
		line, err := json.Marshal(rec)
		testenv.Must(b, err)
		linesByDay[rec.Started.Format(time.DateOnly)] += string(line) + "\n"
	}
	for day, lines := range linesByDay {
		testenv.Write(b, a.dir, "logs/records/"+day+".jsonl", lines)
	}

	const transcriptsKept = 200
	for _, rec := range records[len(records)-transcriptsKept:] {
		testenv.Write(b, a.dir, "logs/transcripts/"+rec.ID+".log", "")
	}
}

// importCommits adds a commit for each record, in which work.txt holds its id.
func importCommits(b *testing.B, a *agent, records []boucle.Record) {
	const commit = `commit refs/heads/main
committer B <b@b> %d +0000
data 1
.
M 644 inline work.txt
data %d
%s
`
	var stream strings.Builder
	fmt.Fprintf(&stream, "reset refs/heads/main\nfrom %s\n", a.git("rev-parse", "HEAD"))
	for _, rec := range records {
		fmt.Fprintf(&stream, commit, rec.Started.Unix(), len(rec.ID), rec.ID)
	}
	fastImport := exec.Command("git", "-C", a.dir, "fast-import", "--quiet")
	fastImport.Stdin = strings.NewReader(stream.String())
	testenv.Must(b, fastImport.Run())
	a.git("reset", "--hard")
}

func BenchmarkFiveScriptsAgainstOne(b *testing.B) {
	withSlowScripts := func(count int) *agent {
		a := initialised(b)
		for i := range count {
			testenv.Write(b, a.dir, fmt.Sprint("context.d/", i), "sleep 0.2; echo slept")
		}
		return a
	}
	five := withSlowScripts(5)
	one := withSlowScripts(1)
	versus(b,
		func() { five.boucle("run") },
		func() { one.boucle("run") })
}

// BenchmarkFloodMemory reports the loop's peak memory when the model prints 200 MB.
func BenchmarkFloodMemory(b *testing.B) {
	if !testenv.Exists(b, "/proc/self/status") {
		b.Skip("needs /proc")
	}
	floods := map[string]string{
		"lines":    `yes '{"type":"assistant","message":{"content":[{"type":"text","text":"'$(printf %0900d 0)'"}]}}'`,
		"one-line": `tr '\0' x < /dev/zero`,
	}
	// The model's parent is the loop.
	const cutAndMeasure = ` | head -c 200000000
echo
grep VmHWM /proc/$PPID/status > ~/peak`
	for name, flood := range floods {
		b.Run(name, func(b *testing.B) {
			a := initialised(b)
			a.program("claude", flood+cutAndMeasure+instantClaude)
			for b.Loop() {
				a.boucle("run")
			}
			var kilobytes float64
			_, err := fmt.Sscanf(testenv.Read(b, a.home, "peak"), "VmHWM: %f", &kilobytes)
			testenv.Must(b, err)
			b.ReportMetric(kilobytes/1024, "MB")
		})
	}
}

// BenchmarkALongBacklog compares a run on one of 100 open tasks, after 1,000 that have
// ended, with a run on one of five. Each run commits, verifies and pushes a change.
func BenchmarkALongBacklog(b *testing.B) {
	withTasks := func(open, ended int) *agent {
		a := newAgent(b, "")
		a.dir = testenv.Dir(b)
		a.program("claude", instantClaude)
		a.boucle("init", "--repo", testenv.Repo(b, "Makefile", "test:\n\ttrue\n"))
		config := testenv.Read(b, a.dir, "boucle.toml")
		config = strings.Replace(config, "max_iterations = 10", "max_iterations = 9999", 1)
		testenv.Write(b, a.dir, "boucle.toml", config)
		body := strings.Repeat("It has a few sentences that say what is wanted. ", 10)
		for n := range ended {
			testenv.Write(b, a.dir, fmt.Sprintf("tasks/old-%d.md", n), "# An old task\n\n"+body)
		}
		for n := range ended {
			a.boucle("tasks", "close", fmt.Sprint("old-", n))
		}
		for n := range open - 1 {
			task := fmt.Sprintf("---\nafter: old-%d\n---\n# A new task\n\n%s", n, body)
			if n >= ended {
				task = "# A new task\n\n" + body
			}
			testenv.Write(b, a.dir, fmt.Sprintf("tasks/new-%d.md", n), task)
		}
		a.boucle("run")
		a.boucle("run")
		return a
	}
	long := withTasks(100, 1000)
	short := withTasks(5, 0)
	versus(b,
		func() { long.run("ok") },
		func() { short.run("ok") })
}
