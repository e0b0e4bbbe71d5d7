package outbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// maxReasonBytes bounds the reason for a rejection.
const maxReasonBytes = 1000

// Approve lets a go out with the next run, provided that it is still exactly
// what [Outbox.List] returned. Only a person's decision should lead here.
func (o Outbox) Approve(it *boucle.Iteration, a Action) error {
	return o.open(it).update(func(l ledger, queued []Action) error {
		current, err := findUnended(queued, a.ID)
		if err != nil {
			return err
		}
		if current.Digest() != a.Digest() {
			return errors.New("it has changed since it was read: look at it again")
		}
		if current.State == Invalid || current.State == Manual {
			return fmt.Errorf("it is %s: %s", current.State, current.Detail)
		}

		entry := l[a.ID]
		entry.ApprovedDigest = a.Digest()
		if current.State == Uncertain {
			// The person wants it sent again, so the earlier attempt is forgotten.
			entry.Attempted = time.Time{}
			entry.Detail = ""
			entry.NoticeKey = ""
		}
		l.set(current, entry)
		return nil
	})
}

// Reject ends a. The model is told, with the reason if there is one.
func (o Outbox) Reject(it *boucle.Iteration, a Action, reason string) error {
	return o.open(it).update(func(l ledger, queued []Action) error {
		current, err := findUnended(queued, a.ID)
		if err != nil {
			return err
		}
		entry := l[a.ID]
		entry.State = Rejected
		entry.Detail = text.Line(reason, maxReasonBytes)
		l.set(current, entry)
		return nil
	})
}

// findUnended returns the action with that id, if a person can still decide on it.
func findUnended(queued []Action, id string) (Action, error) {
	a, ok := findByID(queued, id)
	if !ok || a.State.ended() {
		return Action{}, fmt.Errorf("the action %s has already ended", id)
	}
	return a, nil
}
