package outbox

import (
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// maxArgsKiB bounds the arguments of one action.
const maxArgsKiB = 256

// A queue is an [Outbox] at work on one agent's actions. It puts their files
// and the ledger together, and reads both anew each time. It lasts for one call
// of the Outbox, in which each schema is compiled once at most.
type queue struct {
	box Outbox
	it  *boucle.Iteration
	// kinds and validators are by the kind's name.
	kinds      map[string]Kind
	validators map[string]validator
}

func (o Outbox) open(it *boucle.Iteration) queue {
	q := queue{box: o, it: it, kinds: map[string]Kind{}, validators: map[string]validator{}}
	for _, k := range slices.Backward(o.Kinds) { // of two with one name, the first wins
		q.kinds[k.Name] = k
		q.validators[k.Name] = newValidator(k.Name, k.Schema)
	}
	return q
}

// check returns what is wrong with r, or else the key that its kind gives it.
// Every request passes through here, whichever way it came in.
func (q queue) check(r Request) (string, error) {
	k, ok := q.kinds[r.Kind]
	if !ok {
		return "", fmt.Errorf("no action of the kind %q is set up", r.Kind)
	}
	if len(r.Args) > maxArgsKiB<<10 {
		return "", fmt.Errorf("the action is over the limit of %d KiB: shorten it", maxArgsKiB)
	}
	// Secrets come before the other checks, whose errors may quote a value.
	if found := secret.Find(string(r.Args), q.it.Secrets()); found != "" {
		origin := secret.OriginIn(string(r.Args), q.it.Secrets(), q.it.Wording)
		return "", fmt.Errorf("the action holds %s: take that out%s", found, origin)
	}
	if err := q.validators[r.Kind].validate(q.it, r.Args); err != nil {
		return "", err
	}
	if k.Check == nil {
		return "", nil
	}
	return k.Check(r)
}

// withState returns a with the State and Detail that follow from its content
// and the ledger, whatever its file said of them.
func (q queue) withState(a Action, l ledger) Action {
	entry := l[a.ID]
	k, kindIsSetUp := q.kinds[a.Kind]
	_, checkErr := q.check(a.Request)
	retryIsUnsafe := kindIsSetUp && !entry.Attempted.IsZero() && storedtime.Age(entry.Attempted) >= k.Window

	a.Detail = entry.Detail
	a.Attempted = entry.Attempted
	switch {
	case entry.State != "":
		a.State = entry.State
	case retryIsUnsafe:
		a.State = Uncertain
		a.Detail = "It may have been sent, and a retry could repeat it. " + entry.Detail
	case checkErr != nil:
		a.State = Invalid
		a.Detail = checkErr.Error()
	case entry.ApprovedDigest == a.Digest():
		a.State = Approved
	case k.NeedsApproval && entry.ApprovedDigest != "":
		a.State = Waiting
		a.Detail = "It has changed since it was approved."
	case k.NeedsApproval:
		a.State = Waiting
	default:
		a.State = Queued
	}
	return a
}

// read returns the actions whose files are in the queue, oldest first.
func (q queue) read(l ledger) ([]Action, error) {
	ids, err := queuedIDs(q.it.Dir)
	if err != nil {
		return nil, err
	}
	actions := []Action{}
	for _, id := range ids {
		a, err := readAction(q.it.Dir, queueDir, id)
		a = q.withState(a, l)
		// A file that cannot be read holds up no other action.
		if err != nil && !a.State.ended() {
			a.State = Invalid
			a.Detail = err.Error()
		}
		actions = append(actions, a)
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return a.Created.Compare(b.Created) })
	return actions, nil
}

// list returns the queued actions, and then those that have left the queue. If
// the queue cannot be read, it returns the latter beside the error.
func (q queue) list() ([]Action, error) {
	l, err := loadLedger(q.it.State)
	if err != nil {
		return nil, err
	}
	queued, err := q.read(l)
	return append(queued, q.readReceipts(l, queued)...), err
}

// readReceipts returns the actions that have ended and are not among those queued.
func (q queue) readReceipts(l ledger, queued []Action) []Action {
	var actions []Action
	for _, id := range l.idsByChange() {
		entry := l[id]
		if !entry.State.ended() {
			continue
		}
		if _, inQueue := findByID(queued, id); inQueue {
			continue
		}
		a, _ := readAction(q.it.Dir, doneDir, id) // a receipt may have been tidied away
		a.Kind = entry.Kind
		a.State = entry.State
		a.Detail = entry.Detail
		actions = append(actions, a)
	}
	return actions
}

// update lets change alter the ledger and the queue's files, as their only
// writer. The ledger is saved unless change fails.
func (q queue) update(change func(l ledger, queued []Action) error) error {
	l := ledger{}
	return q.it.State.Update(layout.LedgerKey, &l, func() error {
		queued, err := q.read(l)
		if err != nil {
			return err
		}
		l.forgetOld(queued)
		return change(l, queued)
	})
}
