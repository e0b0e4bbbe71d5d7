package soak

import (
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A fault is one thing that can go wrong in a round.
type fault struct {
	name string
	// percent is its chance of starting in any round.
	percent int
	// rounds is for how many it then lasts. Zero means one.
	rounds int
	// mayFail says that an iteration under it may rightly fail.
	mayFail bool
	// needsSmallDisk leaves it out where the disk cannot be filled.
	needsSmallDisk bool
	// needsCalm leaves it out while the disk is full, or a killed run's model may be at work.
	needsCalm bool
	// waitsForPerson says that iterations may fail until the person has done what the alert says.
	waitsForPerson bool

	// A fault has one of these. The first is called before the round's runs
	// start, and the second at a random instant after that, with the first run.
	before func(w *world, r *round, d dice)
	during func(w *world, first *run)
}

var faults = []fault{
	{
		name:    "kill -9",
		percent: 12,
		mayFail: true,
		during:  func(_ *world, first *run) { _ = first.cmd.Process.Kill() }, // it may have ended
	},
	{
		name:    "kill -9 of every process",
		percent: 8,
		mayFail: true,
		during:  func(w *world, _ *run) { w.killAll() },
	},
	{
		name:    "simultaneous starts",
		percent: 8,
		before:  func(_ *world, r *round, _ dice) { r.starts = 3 },
	},
	{
		name:    "usage limit",
		percent: 6,
		before:  func(_ *world, r *round, d dice) { r.plan.AtLimit = Programs[:1+d.IntN(len(Programs))] },
	},
	{
		name:    "expired tokens",
		percent: 8,
		during: func(w *world, _ *run) {
			w.github.Expire()
			w.linear.Expire()
		},
	},
	{
		name:    "service errors and lost replies",
		percent: 15,
		mayFail: true,
		before: func(w *world, _ *round, _ dice) {
			// The more requests an iteration makes of a service, the fewer of them fail.
			w.github.Do(func() { w.github.RetryAfter = "1" })
			w.failSomeRequests(&w.github.Server, 30)
			w.failSomeRequests(&w.linear.Server, 6)
			w.failSomeRequests(&w.late.Server, 4)
			w.failSomeRequests(&w.telegram.Server, 6)
		},
	},
	{
		name:    "lost replies to actions",
		percent: 10,
		before: func(w *world, _ *round, _ dice) {
			w.late.Fail(standin.Lost)
			w.linear.FailOnce("mutation", standin.Lost)
			w.telegram.FailOnce("offset", standin.Down) // so an update that has taken effect comes again
		},
	},
	{
		name:    "moved remote",
		percent: 10,
		during:  func(w *world, _ *run) { w.pushAsPerson() },
	},
	{
		name:    "instruction during a run",
		percent: 8,
		during:  func(w *world, _ *run) { w.tell(false) },
	},
	{
		name:    "stop",
		percent: 4,
		during:  func(w *world, _ *run) { _ = w.personCommand("stop").Run() }, // a full disk may refuse it
	},
	{
		name:           "full disk",
		percent:        3,
		rounds:         2,
		mayFail:        true,
		needsSmallDisk: true,
		during:         func(w *world, _ *run) { w.fillDisk() },
	},
	{
		name:    "outage",
		percent: 2,
		rounds:  4, // long enough for an alert
		mayFail: true,
		before:  func(w *world, _ *round, _ dice) { w.github.Fail(standin.Down) },
	},
	{
		name:    "watchdog",
		percent: 10,
		during:  func(w *world, _ *run) { w.checkWatchdogIsSilent() },
	},
	{
		name:    "failing check",
		percent: 5,
		mayFail: true,
		before:  func(_ *world, r *round, _ dice) { r.plan.BreakCheck = true },
	},
	{
		name:    "leaked secret",
		percent: 5,
		before:  func(_ *world, r *round, _ dice) { r.plan.LeakSecret = true },
	},
	{
		name:    "tampering",
		percent: 4,
		before:  func(_ *world, r *round, _ dice) { r.plan.Tamper = true },
	},
	{
		name:    "stale index.lock",
		percent: 3,
		before:  func(_ *world, r *round, _ dice) { r.plan.StaleLock = true },
	},
	{
		name:      "work on a detached HEAD",
		percent:   4,
		needsCalm: true,
		before:    func(_ *world, r *round, _ dice) { r.plan.Detach = true },
	},
	{
		name:      "reset",
		percent:   3,
		needsCalm: true,
		before:    func(_ *world, r *round, _ dice) { r.plan.Reset = true },
	},
	{
		name:           "large file and conflict markers",
		percent:        5,
		waitsForPerson: true,
		before: func(_ *world, r *round, d dice) {
			r.plan.WriteUnfit = true
			r.plan.CommitUnfit = d.oneIn(2)
		},
	},
	{
		name:      "overwritten edit",
		percent:   4,
		needsCalm: true,
		before: func(w *world, r *round, _ dice) {
			w.editState()
			r.plan.WipeState = true
		},
	},
	{
		name:      "unfinished work",
		percent:   4,
		needsCalm: true,
		before:    func(w *world, _ *round, _ dice) { w.leaveDraft() },
	},
	{
		name:           "force push",
		percent:        3,
		rounds:         2, // the first publishes what the second removes
		waitsForPerson: true,
		before:         func(w *world, _ *round, _ dice) { w.publishOrRemovePrivate() },
	},
	{
		name:      "power cut",
		percent:   3,
		needsCalm: true,
		before: func(w *world, _ *round, d dice) {
			files := []string{".git/index", ".git/refs/heads/main", ".git/HEAD"}
			testenv.Write(w.t, w.agentDir, files[d.IntN(len(files))], "")
		},
	},
}

// addFaults gives r the faults that start now, and those that last from earlier rounds.
func (w *world) addFaults(r *round, d dice) {
	for _, f := range faults {
		// The dice are thrown in any case, so that a seed means the same on every machine.
		starts := d.IntN(100) < f.percent
		if f.needsSmallDisk && !w.smallDisk {
			continue
		}
		if f.needsCalm && (w.unsettled || slices.ContainsFunc(r.faults, fillsDisk)) {
			continue
		}
		if starts {
			w.roundsLeft[f.name] = max(f.rounds, 1)
		}
		if w.roundsLeft[f.name] == 0 {
			continue
		}
		w.roundsLeft[f.name]--
		w.counts[f.name]++
		r.faults = append(r.faults, f)
		w.waitsForPerson = w.waitsForPerson || f.waitsForPerson || fillsDisk(f)
		if f.before != nil {
			f.before(w, r, d)
		}
	}
}

// fillsDisk reports whether f may keep the loop from checking the model's work, and
// so make it place a hold.
func fillsDisk(f fault) bool { return f.needsSmallDisk }

// endFaults puts the services and the disk right again.
func (w *world) endFaults() {
	w.github.Fail(standin.None)
	w.outlastRateLimits()
	w.linear.Fail(standin.None)
	w.late.Fail(standin.None)
	w.telegram.Fail(standin.None)
	testenv.Must(w.t, os.RemoveAll(w.fillerFile()))
}

// outlastRateLimits stands for the minutes between two real runs. The agent keeps away
// from GitHub for as long as it was told to, and the next round would start within that.
func (w *world) outlastRateLimits() {
	mayBeWaiting := false
	w.github.Do(func() {
		mayBeWaiting = w.github.RetryAfter != ""
		w.github.RetryAfter = ""
		w.github.Reset = time.Now()
	})
	if mayBeWaiting {
		time.Sleep(time.Second)
	}
}

// failSomeRequests has a request fail in each of three ways with a chance of one in odds.
func (w *world) failSomeRequests(server *standin.Server, odds int) {
	// The server has dice of its own, since the number of requests varies between soaks.
	d := newDice(uint64(w.counts["starts"]), uint64(odds))
	ways := []standin.Fault{standin.Lost, standin.Down, standin.RateLimit}
	server.Inject(func(*http.Request, []byte) standin.Fault {
		throw := d.IntN(odds)
		if throw < len(ways) {
			return ways[throw]
		}
		return standin.None
	})
}

func (w *world) fillerFile() string { return w.disk + "/filler" }

// fillDisk fills the small disk to the last byte, with ever smaller blocks.
func (w *world) fillDisk() {
	if !w.smallDisk {
		w.t.Fatal("there is no small disk, and the real one must not be filled")
	}
	filler, err := os.Create(w.fillerFile())
	testenv.Must(w.t, err)
	defer filler.Close()
	for size := 8 << 20; size > 0; size /= 16 {
		block := make([]byte, size)
		for {
			if _, err := filler.Write(block); err != nil {
				break
			}
		}
	}
}
