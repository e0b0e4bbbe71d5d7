package soak

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var (
	iterationsFlag = flag.Int("iterations", 0, "how many iterations to soak for; without it, the soak is skipped")
	seedFlag       = flag.Uint64("seed", 1, "which faults come when")
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestSoak(t *testing.T) {
	if *iterationsFlag <= 0 {
		t.Skip("the soak runs only with -iterations N")
	}
	w := newWorld(t, testenv.Build(t, "cmd/boucle"), *iterationsFlag)
	w.soak(*seedFlag)

	for _, name := range slices.Sorted(maps.Keys(w.counts)) {
		t.Logf("%6d %s", w.counts[name], name)
	}
	const maxShown = 8
	for promise, violations := range w.violations {
		shown := violations[:min(len(violations), maxShown)]
		t.Errorf("%s, %d times:\n%s", promise, len(violations), strings.Join(shown, "\n"))
	}
}

// A round is one iteration as the soak plans it.
type round struct {
	plan   Plan
	faults []fault
	// starts is how many runs are started at once.
	starts int
	// woken says that the server starts the run, and not cron.
	woken bool
	// delay is how long after the start the faults that have a "during" strike.
	delay time.Duration
}

// quietRound returns a round with no fault, and no more work than the model always does.
func quietRound(iteration int) round {
	return round{plan: Plan{Iteration: iteration}, starts: 1}
}

// mayFail reports whether the round's iteration may rightly fail.
func (r round) mayFail() bool {
	return slices.ContainsFunc(r.faults, func(f fault) bool { return f.mayFail })
}

// dice make the soak's choices. A seed keeps its meaning only as long as the
// choices are made in the same order.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// soak runs the iterations under faults, lets the agent catch up, and checks the result.
func (w *world) soak(seed uint64) {
	d := newDice(seed, 0)
	serverDice := newDice(seed, 1)
	// typical is how long an iteration without faults takes, as a moving average.
	typical := w.play(quietRound(0))
	for n := 1; n <= w.iterations; n++ {
		r := round{plan: randomWork(n, d), starts: 1}
		w.actAsPerson(d)
		if serverDice.oneIn(10) {
			w.leaveWebhook()
		}
		w.useSandbox(d.oneIn(3))
		w.addFaults(&r, d)
		r.delay = time.Duration(d.Float64() * float64(typical))
		r.woken = serverDice.oneIn(3) && w.mayBeWoken(r)

		took := w.play(r)
		if len(r.faults) == 0 && !r.woken {
			typical = (3*typical + took) / 4
		}
	}
	w.catchUp()
	w.audit()
}

func randomWork(iteration int, d dice) Plan {
	return Plan{
		Iteration: iteration,
		Remember:  d.oneIn(4),
		Post:      d.oneIn(5),
		Ask:       d.oneIn(4),
		Commit:    d.oneIn(5),
		Consult:   d.oneIn(10),
		KeepTask:  d.oneIn(2),
		EditSite:  d.oneIn(5),
	}
}

// catchUp runs iterations without faults until the agent has nothing left to
// do or send. That may take several, since each answers only five comments and sends
// only ten actions.
func (w *world) catchUp() {
	const (
		idleWanted = 3
		maxTries   = 80
	)
	sent := func() int { return len(w.linear.Comments()) + len(w.late.Posts()) }
	idle := 0
	for range maxTries {
		sentBefore := sent()
		okBefore := w.counts["ok"]
		w.followAlerts()
		w.review("squash")
		w.answerQuestions(true)
		w.play(quietRound(w.iterations + 1))
		if w.counts["ok"] > okBefore && sent() == sentBefore && w.openTasks() == 0 {
			idle++
		}
		if idle == idleWanted {
			break
		}
	}
	w.review("squash")
}

// A run is one process of the scheduled job.
type run struct {
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr bytes.Buffer
}

func (w *world) startRun() *run {
	r := &run{cmd: w.cronCommand(w.job + " --json")}
	r.cmd.Stdout = &r.stdout
	r.cmd.Stderr = &r.stderr
	testenv.Must(w.t, r.cmd.Start())
	w.counts["starts"]++
	return r
}

// play runs the agent for one round and checks it. It returns how long the runs took.
func (w *world) play(r round) time.Duration {
	plan, err := json.Marshal(r.plan)
	testenv.Must(w.t, err)
	testenv.Write(w.t, w.outside, PlanFile, string(plan))

	start := time.Now()
	if r.woken {
		record := w.wake()
		w.endFaults()
		w.checkRecord(record, r.mayFail())
		w.checkAftermath(1, false)
		return time.Since(start)
	}
	var runs []*run
	for range r.starts {
		runs = append(runs, w.startRun())
	}
	for _, f := range r.faults {
		if f.during != nil {
			time.Sleep(time.Until(start.Add(r.delay)))
			f.during(w, runs[0])
		}
	}
	for _, run := range runs {
		_ = run.cmd.Wait() // its record says how it went
	}
	took := time.Since(start)

	w.endFaults()
	w.checkRound(runs, r.mayFail())
	if slices.ContainsFunc(r.faults, fillsDisk) {
		w.unsettled = true
		w.alarms.failuresInARow = 0 // the agent may have had no room to count this one
		w.talk.metFullDisk[w.last.ID] = true
	}
	return took
}
