package loop

import (
	"context"
	"fmt"
	"sync"

	"github.com/boucle-go/boucle"
)

// An eventWatcher takes the events of one model call, from whichever goroutines
// the runner uses, and passes them one at a time to the transcript and to
// [Config.OnEvent]. It keeps their usage in the marker, so that the call is
// counted as far as it was known if this process is killed, and it stops a call
// whose cost has passed the cap.
type eventWatcher struct {
	run        *run
	transcript *transcriptWriter
	stopCall   context.CancelCauseFunc

	mu sync.Mutex // guards the fields below
	reported
	callEnded     bool
	panicReported bool
}

// reported is what the events of a call have said.
type reported struct {
	// usage is also what the marker holds for the call.
	usage    boucle.Usage
	usedTool bool
}

// watchEvents notes in the marker that a call is starting, and returns its watcher.
func (r *run) watchEvents(transcript *transcriptWriter, stopCall context.CancelCauseFunc) *eventWatcher {
	unknown := boucle.Usage{Unpriced: true}
	r.checkpoint(unknown)
	return &eventWatcher{run: r, transcript: transcript, stopCall: stopCall, reported: reported{usage: unknown}}
}

// handle is the request's OnEvent.
func (w *eventWatcher) handle(event boucle.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.saveUsage(event.Usage)
	if w.run.isOverCap(event.Usage) {
		w.stopCall(fmt.Errorf("%s, so it was stopped; %w", w.run.describeOverCap(event.Usage), errOverCap))
	}
	w.usedTool = w.usedTool || event.Tool != ""
	event.Iteration = w.run.it.ID
	event.Text = w.run.redact(event.Text)
	if event.Result != nil {
		result := *event.Result // the runner may still use its own
		result.Text = w.run.redact(result.Text)
		event.Result = &result
	}
	w.transcript.writeEvent(event)
	w.tellUser(event)
}

// endCall says that the runner has returned. An event that comes later may not
// write the marker, which would make a finished run look as if it had been killed.
func (w *eventWatcher) endCall() reported {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.callEnded = true
	return w.reported
}

func (w *eventWatcher) saveUsage(usage boucle.Usage) {
	isNews := usage != (boucle.Usage{}) && usage != w.usage
	if w.callEnded || !isNews {
		return
	}
	w.usage = usage
	w.run.checkpoint(usage)
}

// tellUser calls [Config.OnEvent]. Only its first panic becomes a problem, since
// a call may have thousands of events.
func (w *eventWatcher) tellUser(event boucle.Event) {
	onEvent := w.run.cfg.OnEvent
	if onEvent == nil {
		return
	}
	err := callPart(func() error {
		onEvent(event)
		return nil
	})
	if err != nil && !w.panicReported {
		w.panicReported = true
		w.run.tellOperator("events", err)
	}
}
