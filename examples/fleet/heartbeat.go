package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/boucle-go/boucle"
)

// beatsPerDeadline is how many heartbeats fit in an agent's DeadAfter.
const beatsPerDeadline = 6

var errFrozen = errors.New("this worker was frozen, and the agent has moved on")

// A heartbeat tells Temporal that an iteration's worker is alive, and how far
// the iteration has got. It stops the iteration once it has been silent for so
// long that Temporal may have given the agent to another worker.
//
// Its own goroutine and the iteration's both use it. If the worker dies, the last
// Handover that it sent is all that is known of the iteration.
type heartbeat struct {
	deadAfter time.Duration
	cancel    context.CancelCauseFunc

	mu        sync.Mutex
	lastAwake time.Time
	progress  func() (Handover, bool) // nil until reportProgress
}

// startHeartbeat sends heartbeats until stop is called, with handover at first.
// The iteration has to run in the context that it returns.
func startHeartbeat(ctx context.Context, deadAfter time.Duration, handover Handover) (context.Context, *heartbeat) {
	ctx, cancel := context.WithCancelCause(ctx)
	h := &heartbeat{
		deadAfter: deadAfter,
		cancel:    cancel,
		lastAwake: wallClock(),
	}
	go h.run(ctx, handover)
	return ctx, h
}

func (h *heartbeat) stop() { h.cancel(nil) }

// reportProgress has each later heartbeat send what progress returns. When that
// reports false, the heartbeat repeats what it sent last.
func (h *heartbeat) reportProgress(progress func() (Handover, bool)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.progress = progress
}

// Handle implements [boucle.Hook]. It checks for a freeze at every stage, since
// a thawed iteration could reach its push before the next heartbeat.
func (h *heartbeat) Handle(context.Context, boucle.Stage, *boucle.Iteration) error {
	h.cancelIfFrozen()
	return nil
}

func (h *heartbeat) run(ctx context.Context, handover Handover) {
	ticker := time.NewTicker(h.deadAfter / beatsPerDeadline)
	defer ticker.Stop()
	for ctx.Err() == nil {
		h.cancelIfFrozen()
		if latest, ok := h.latest(); ok {
			handover = latest
		}
		activity.RecordHeartbeat(ctx, handover)
		<-ticker.C
	}
}

func (h *heartbeat) latest() (Handover, bool) {
	h.mu.Lock()
	progress := h.progress
	h.mu.Unlock()
	if progress == nil {
		return Handover{}, false
	}
	return progress()
}

func (h *heartbeat) cancelIfFrozen() {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := wallClock()
	if now.Sub(h.lastAwake) > h.deadAfter {
		h.cancel(errFrozen)
	}
	h.lastAwake = now
}

// wallClock returns the time without its monotonic reading, which stands still
// while a machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }
