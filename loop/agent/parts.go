package agent

import (
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
)

// partsOf returns the parts in a.Config that are a T, which is usually an
// optional interface. This is how the operator's methods see the agent, so they
// treat a user's parts as they do the bundled ones.
func partsOf[T any](a *Agent) []T {
	return slices.Concat(keep[T]([]boucle.LLMRunner{a.Config.Runner}), partsBesideRunner[T](a))
}

// partsBesideRunner is [partsOf] without the runner.
func partsBesideRunner[T any](a *Agent) []T {
	return slices.Concat(
		keep[T](a.Config.Sources),
		keep[T]([]boucle.MemoryStore{a.Config.Memory}),
		keep[T](a.Config.Pushers),
		keep[T](a.Config.Hooks),
	)
}

// keep returns those of parts that are a T.
func keep[T, Part any](parts []Part) []T {
	var found []T
	for _, part := range parts {
		if match, ok := any(part).(T); ok {
			found = append(found, match)
		}
	}
	return found
}

// hooksOfType returns the hooks in a.Config that are the struct T, or a pointer to one.
func hooksOfType[T any](a *Agent) []T {
	var found []T
	for _, hook := range a.Config.Hooks {
		switch hook := any(hook).(type) {
		case T:
			found = append(found, hook)
		case *T:
			found = append(found, *hook)
		}
	}
	return found
}

// outboxes returns the outboxes among the hooks, and last a.Outbox, since a hook
// that wraps it cannot be told from any other. It is usually there twice.
func (a *Agent) outboxes() []outbox.Outbox {
	boxes := hooksOfType[outbox.Outbox](a)
	if a.Outbox != nil {
		boxes = append(boxes, *a.Outbox)
	}
	return boxes
}

// alerters returns the alerters among the hooks. If there is none it returns
// a.Alerts, which a hook may wrap, so that the watchdog can still reach a person.
func (a *Agent) alerters() []alert.Alerter {
	alerters := hooksOfType[alert.Alerter](a)
	if len(alerters) == 0 && a.Alerts != nil {
		alerters = append(alerters, *a.Alerts)
	}
	return alerters
}
