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
	agents = flag.Int("agents", 200, "how many agents to benchmark")
	window = flag.Duration("window", 2*time.Minute, "for how long to measure")
)

// BenchmarkFleet has 3 workers with -models slots each, and more ticks than they can take.
func BenchmarkFleet(b *testing.B) {
	c := newCluster(b)
	const model = `mkdir $SHARED/$BOUCLE_AGENT.inside || echo $BOUCLE_AGENT >> $SHARED/overlaps
echo $BOUCLE_ITERATION | tee -a ran.txt >> $SHARED/$BOUCLE_AGENT.calls; sleep 1; rmdir $SHARED/$BOUCLE_AGENT.inside; echo done`
	ideal := 3 * *models * 60
	interval := time.Duration(*agents) * time.Minute / time.Duration(ideal) * 3 / 4
	for i := range *agents {
		c.fleet("add", fmt.Sprint("a", i), c.remote(fmt.Sprint("a", i), model, ""), "-every", max(interval.Round(time.Second), time.Second).String())
	}
	calls := func() (n int) {
		for i := range *agents {
			n += strings.Count(testenv.Read(b, c.dir, fmt.Sprint("a", i, ".calls")), "\n")
		}
		return n
	}
	workers := []*exec.Cmd{c.worker("w1", *models), c.worker("w2", *models), c.worker("w3", *models)}
	for calls() < *agents { // the first round is all clones
		time.Sleep(time.Second)
	}
	before := calls()
	time.Sleep(*window)
	rate := float64(calls()-before) / window.Minutes()

	var cpu time.Duration
	for i, w := range workers {
		if peak := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(testenv.Read(b, fmt.Sprint("/proc/", w.Process.Pid, "/status"))); peak != nil {
			kB, _ := strconv.ParseFloat(peak[1], 64)
			b.ReportMetric(kB/1024, fmt.Sprint("MB-worker", i+1))
		}
		drain(b, w)
		cpu += w.ProcessState.UserTime() + w.ProcessState.SystemTime()
	}
	drain(b, c.server)
	testenv.Equal(b, "overlaps", testenv.Read(b, c.dir, "overlaps"), "")
	for i := range *agents {
		name := fmt.Sprint("a", i)
		testenv.Equal(b, "the iterations on the remote of "+name, testenv.Git(b, c.dir+"/"+name+".git", "show", "main:ran.txt")+"\n", testenv.Read(b, c.dir, name+".calls"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate, "iterations/min")
	b.ReportMetric(100*rate/float64(ideal), "%-of-ideal")
	b.ReportMetric(cpu.Seconds()/float64(calls()), "worker-cpu-s/iteration")
	b.ReportMetric((c.server.ProcessState.UserTime()+c.server.ProcessState.SystemTime()).Seconds()/float64(calls()), "server-cpu-s/iteration")
}
