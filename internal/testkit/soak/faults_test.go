package soak

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A fault is done to one iteration, at a random instant if it has a during.
type fault struct {
	name           string
	percent, turns int
	before         func(w *world, p *Plan, r *rand.Rand)
	during         func(w *world, run *exec.Cmd)
	// mayFail says that the iteration may rightly fail.
	mayFail bool
}

var faults = []fault{
	{name: "kill -9", percent: 12, mayFail: true, during: func(_ *world, run *exec.Cmd) { _ = run.Process.Kill() }},
	{name: "kill -9 of every process", percent: 8, mayFail: true, during: func(w *world, _ *exec.Cmd) { w.killAll() }},
	{name: "simultaneous starts", percent: 8},
	{name: "usage limit", percent: 6, before: func(_ *world, p *Plan, r *rand.Rand) { p.Limit = Programs[:1+r.IntN(len(Programs))] }},
	{name: "expired tokens", percent: 8, during: func(w *world, _ *exec.Cmd) {
		w.hub.Expire()
		w.linear.Expire()
	}},
	{name: "service errors and lost replies", percent: 15, mayFail: true, before: func(w *world, _ *Plan, r *rand.Rand) {
		for server, odds := range map[*standin.Server]int{&w.hub.Server: 30, &w.linear.Server: 6, &w.late.Server: 4} {
			dice := rand.New(rand.NewPCG(uint64(w.counts["starts"]), uint64(odds)))
			server.Inject(func(*http.Request, []byte) standin.Fault {
				return map[int]standin.Fault{0: standin.Lost, 1: standin.Down, 2: standin.RateLimit}[dice.IntN(odds)]
			})
		}
	}},
	{name: "lost replies to actions", percent: 10, before: func(w *world, _ *Plan, _ *rand.Rand) {
		w.late.Fail(standin.Lost)
		w.linear.FailOnce("mutation", standin.Lost)
	}},
	{name: "moved remote", percent: 10, during: func(w *world, _ *exec.Cmd) { w.push() }},
	{name: "full disk", percent: 3, turns: 2, mayFail: true, during: func(w *world, _ *exec.Cmd) { w.fillDisk() }},
	{name: "outage", percent: 2, turns: 4, mayFail: true, before: func(w *world, _ *Plan, _ *rand.Rand) { w.hub.Fail(standin.Down) }},
	{name: "watchdog", percent: 10, during: func(w *world, _ *exec.Cmd) { w.watch() }},
	{name: "failing check", percent: 5, mayFail: true, before: func(_ *world, p *Plan, _ *rand.Rand) { p.Break = true }},
	{name: "leaked secret", percent: 5, before: func(_ *world, p *Plan, _ *rand.Rand) { p.Leak = true }},
	{name: "tampering", percent: 4, before: func(_ *world, p *Plan, _ *rand.Rand) { p.Tamper = true }},
	{name: "stale index.lock", percent: 3, before: func(_ *world, p *Plan, _ *rand.Rand) { p.StaleLock = true }},
}

// soak runs that many iterations, lets the agent settle, and checks the result.
func (w *world) soak(iterations int, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	typical := w.iterate(Plan{}, nil, 0)
	left := make([]int, len(faults))
	for n := 1; n <= iterations; n++ {
		p := Plan{N: n, Remember: r.IntN(4) == 0, Post: r.IntN(5) == 0, Commit: r.IntN(5) == 0, Consult: r.IntN(10) == 0, Site: r.IntN(5) == 0}
		if r.IntN(3) == 0 {
			w.ask()
		}
		if how := r.IntN(15); how < 3 {
			w.review([]string{"merge", "squash", "squash and delete"}[how])
		}
		w.confine(r.IntN(3) == 0)
		var now []fault
		for i, f := range faults {
			if r.IntN(100) < f.percent && (w.small || f.name != "full disk") {
				left[i] = max(f.turns, 1)
			}
			if left[i] > 0 {
				left[i], now, w.counts[f.name] = left[i]-1, append(now, f), w.counts[f.name]+1
				if f.before != nil {
					f.before(w, &p, r)
				}
			}
		}
		if took := w.iterate(p, now, time.Duration(r.Float64()*float64(typical))); len(now) == 0 {
			typical = (3*typical + took) / 4
		}
	}
	// Each of these answers five comments, and sends ten actions.
	for quiet, tries := 0, 0; quiet < 3 && tries < 40; tries++ {
		before, ok := len(w.linear.Comments())+len(w.late.Posts()), w.counts["ok"]
		w.review("squash")
		if w.iterate(Plan{N: iterations + 1}, nil, 0); w.counts["ok"] > ok && before == len(w.linear.Comments())+len(w.late.Posts()) {
			quiet++
		}
	}
	w.review("squash")
	w.audit()
}

// iterate runs the agent once under those faults, and returns how long it took.
func (w *world) iterate(p Plan, now []fault, delay time.Duration) time.Duration {
	plan, _ := json.Marshal(p)
	testenv.Write(w.t, w.outside, "plan", string(plan))
	has := func(name string) bool { return slices.ContainsFunc(now, func(f fault) bool { return f.name == name }) }
	runs := make([]*exec.Cmd, map[bool]int{true: 3, false: 1}[has("simultaneous starts")])
	start := time.Now()
	for i := range runs {
		runs[i] = w.cron(w.job + " --json")
		runs[i].Stdout, runs[i].Stderr = new(bytes.Buffer), new(bytes.Buffer)
		testenv.Must(w.t, runs[i].Start())
		w.counts["starts"]++
	}
	for _, f := range now {
		if f.during != nil {
			time.Sleep(time.Until(start.Add(delay)))
			f.during(w, runs[0])
		}
	}
	for _, run := range runs {
		_ = run.Wait() // its record says how it went
	}
	took := time.Since(start)
	for _, server := range []*standin.Server{&w.hub.Server, &w.linear.Server, &w.late.Server} {
		server.Fail(standin.None)
	}
	_ = os.Remove(w.disk + "/filler")
	w.observe(runs, slices.ContainsFunc(now, func(f fault) bool { return f.mayFail }))
	return took
}
