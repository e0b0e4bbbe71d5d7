package standin

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Clock carries a test's fake time out of its [testing/synctest] bubble.
//
// The stand-ins serve from outside the bubble, where time.Now is the real
// time, and they cannot ask a goroutine inside it. So they read the time that
// the test last stored here with Sync. agenttest.WithFakeClock makes the Clock,
// and a Rig syncs it before each run.
type Clock struct {
	synced atomic.Pointer[time.Time]
}

// clocks holds the *Clock of each running test that has one, by its testing.TB.
var clocks sync.Map

// UseFakeClock has the stand-ins that t starts from here on follow t's fake
// clock. Call it inside the bubble.
func UseFakeClock(t testing.TB) {
	clock := &Clock{}
	clock.Sync()
	clocks.Store(t, clock)
	t.Cleanup(func() { clocks.Delete(t) })
}

// FakeClock returns t's Clock, or nil if t runs in real time.
func FakeClock(t testing.TB) *Clock {
	clock, ok := clocks.Load(t)
	if !ok {
		return nil
	}
	return clock.(*Clock)
}

// Sync tells the stand-ins the test's time. Call it inside the bubble.
func (c *Clock) Sync() {
	now := time.Now()
	c.synced.Store(&now)
}

// now returns the test's time to a handler, which must not call time.Now.
func (s *Server) now() time.Time {
	if s.clock == nil {
		return time.Now()
	}
	return *s.clock.synced.Load()
}

// These channels lead to a goroutine that belongs to no bubble. They are made
// here because a channel that is made in a bubble cannot be used outside it.
var (
	outsideCalls = make(chan func())
	outsideDone  = make(chan struct{})
)

func init() {
	go func() {
		for call := range outsideCalls {
			call()
			outsideDone <- struct{}{}
		}
	}()
}

// outsideBubble calls f outside the caller's bubble, if it is in one, so that
// the goroutines which f starts are outside too. A goroutine that waits on a
// socket inside a bubble would stop its clock.
func outsideBubble(f func()) {
	outsideCalls <- f
	<-outsideDone
}
