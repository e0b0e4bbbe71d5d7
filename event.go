package boucle

import "time"

// An Event is something that has happened in a model call that is still running.
// [Event.Kind] says what.
type Event struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Iteration is the id of the iteration that the call belongs to. The loop sets it.
	Iteration string
	// Tool names the tool that the model called, if it called one.
	Tool string
	// Text is what the model said, or what it gave the tool.
	Text string
	// CallID is the same in a call of a tool and in its result, if the runner has such ids.
	CallID string
	// Result is how a call of a tool has ended. Tool and Text are then empty, so that
	// no call is counted twice. A runner need not report results.
	Result *CallResult
	// Usage is the call's total so far. It is what gets counted if the
	// process is killed before the call returns.
	Usage Usage
}

// A CallResult is how a model's call of a tool has ended.
type CallResult struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Tool is the name that the event of the call had.
	Tool string
	// Text is the start of what the tool returned, or of its error.
	Text string
	// Failed says that the tool failed, or was refused.
	Failed bool
	// Duration is how long the call took, as the runner saw it.
	Duration time.Duration
}

// An EventKind is a sort of [Event]. Later releases may add kinds.
type EventKind string

// The kinds of event.
const (
	EventText       EventKind = "text"        // the model has said Text
	EventToolCall   EventKind = "tool-call"   // the model has called Tool, with Text
	EventToolResult EventKind = "tool-result" // a call has ended with Result
	EventUsage      EventKind = "usage"       // only Usage is new
)

// Kind returns the event's kind, which follows from the fields that are set.
func (e Event) Kind() EventKind {
	switch {
	case e.Result != nil:
		return EventToolResult
	case e.Tool != "":
		return EventToolCall
	case e.Text != "":
		return EventText
	}
	return EventUsage
}
