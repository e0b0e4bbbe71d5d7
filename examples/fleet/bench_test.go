package main

import (
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var (
	agentsFlag = flag.Int("agents", 200, "how many agents to benchmark")
	windowFlag = flag.Duration("window", 2*time.Minute, "for how long to measure")
)

// oneSecondModel notes each call both in the agent and in $SHARED, so that the two
// can be compared. Its mkdir fails if another call of that agent is in progress.
const oneSecondModel = `
mkdir $SHARED/$BOUCLE_AGENT.inside || echo $BOUCLE_AGENT >> $SHARED/overlaps
echo $BOUCLE_ITERATION | tee -a ran.txt >> $SHARED/$BOUCLE_AGENT.calls
sleep 1
rmdir $SHARED/$BOUCLE_AGENT.inside
echo done`

// BenchmarkFleet has 3 workers with -models slots each, and more ticks than they can take.
func BenchmarkFleet(b *testing.B) {
	const workerCount = 3
	c := newCluster(b)
	// At best, each slot runs an iteration every second.
	slots := workerCount * *modelsFlag
	idealPerMinute := float64(slots * 60)
	names := addBusyAgents(c, *agentsFlag, slots)
	var workers []*exec.Cmd
	for n := 1; n <= workerCount; n++ {
		workers = append(workers, c.worker(fmt.Sprint("w", n), *modelsFlag))
	}

	// The first round is all clones, so it is not measured.
	for countCalls(c, names) < len(names) {
		time.Sleep(time.Second)
	}
	before := countCalls(c, names)
	time.Sleep(*windowFlag)
	perMinute := float64(countCalls(c, names)-before) / windowFlag.Minutes()

	var workerCPU time.Duration
	for i, worker := range workers {
		if megabytes, ok := peakMemory(b, worker); ok {
			b.ReportMetric(megabytes, fmt.Sprint("MB-worker", i+1))
		}
		c.drain(worker)
		workerCPU += cpuTime(worker)
	}
	c.drain(c.server)

	testenv.Absent(b, c.dir, "overlaps")
	for _, name := range names {
		pushed := testenv.Git(b, c.remote(name), "show", "main:ran.txt") + "\n"
		testenv.Equal(b, "the iterations on the remote of "+name, pushed, testenv.Read(b, c.dir, name+".calls"))
	}

	iterations := float64(countCalls(c, names))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perMinute, "iterations/min")
	b.ReportMetric(100*perMinute/idealPerMinute, "%-of-ideal")
	b.ReportMetric(workerCPU.Seconds()/iterations, "worker-cpu-s/iteration")
	b.ReportMetric(cpuTime(c.server).Seconds()/iterations, "server-cpu-s/iteration")
}

// addBusyAgents adds agents that tick a third more often than that many slots
// can run them, and returns their names.
func addBusyAgents(c *cluster, count, slots int) []string {
	round := time.Duration(count) * time.Second / time.Duration(slots)
	every := max((round * 3 / 4).Round(time.Second), time.Second)
	var names []string
	for i := range count {
		name := fmt.Sprint("a", i)
		c.makeRemote(name, oneSecondModel, "")
		c.fleet("add", name, c.remote(name), "-every", every.String())
		names = append(names, name)
	}
	return names
}

// countCalls returns how often the models of those agents have been called so far.
func countCalls(c *cluster, names []string) int {
	calls := 0
	for _, name := range names {
		if !testenv.Exists(c.t, c.dir, name+".calls") {
			continue // this agent has yet to run
		}
		calls += strings.Count(testenv.Read(c.t, c.dir, name+".calls"), "\n")
	}
	return calls
}

// peakMemory returns the most megabytes that a running process has used. It
// reports false on a system without /proc.
func peakMemory(b *testing.B, cmd *exec.Cmd) (float64, bool) {
	if !testenv.Exists(b, "/proc/self/status") {
		return 0, false
	}
	status := testenv.Read(b, fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(status)
	if match == nil {
		b.Fatalf("the process's status has no peak:\n%s", status)
	}
	kilobytes, err := strconv.ParseFloat(match[1], 64)
	testenv.Must(b, err)
	return kilobytes / 1024, true
}

// cpuTime returns the processor time of a process that has ended, with that of its children.
func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
