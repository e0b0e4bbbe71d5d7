package agenttest

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
)

// timeBetweenRuns is how far a Rig moves a fake clock before each use. A fake
// clock stands still while code runs, so all runs would otherwise start at the
// same instant, and what they store could not be put in order.
const timeBetweenRuns = time.Second

// WithFakeClock runs test in a [testing/synctest] bubble, where time.Sleep
// returns at once and moves the clock. It is how a test lets time pass:
//
//	func TestTheBudgetIsNewEachDay(t *testing.T) {
//		t.Parallel() // not allowed inside, and neither is t.Run
//		agenttest.WithFakeClock(t, func(t *testing.T) {
//			r := agenttest.New(t, "[budget]\ndaily_usd = 1")
//			r.Run("ok", looptest.Step{Usage: boucle.Usage{CostUSD: 1}})
//			r.Run("skipped budget")
//			time.Sleep(24 * time.Hour)
//			r.Run("ok")
//		})
//	}
//
// Make the Rig and the stand-ins inside, with the inner t. The stand-ins then
// serve from outside the bubble, leave no idle connection in it, and learn the
// fake time before each run. Start any other server before the call, with its
// keep-alives off: a goroutine in the bubble that waits on a socket or on a
// child process stops the clock, and time.Sleep then hangs.
//
// The clock starts at the real time, not in 2000, because file times, git and
// child processes stay on the real clock. So after a sleep, even a new file or
// commit looks as old as the sleep was long.
func WithFakeClock(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	realNow := time.Now().Round(0) // without the monotonic reading, which means nothing in a bubble
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(realNow))
		standin.UseFakeClock(t)
		test(t)
	})
}

// advanceFakeClock lets a moment pass and tells the stand-ins the time. In a
// test that runs in real time it does nothing.
func advanceFakeClock(t testing.TB) {
	clock := standin.FakeClock(t)
	if clock == nil {
		return
	}
	time.Sleep(timeBetweenRuns)
	clock.Sync()
}
