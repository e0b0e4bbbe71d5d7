package outbox

import (
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// ledgerRetention is for how long the ledger remembers an action that has left the queue.
const ledgerRetention = 30 * 24 * time.Hour

// A ledger is what has happened to each action, by its id: what a person
// approved, whether a send was begun, how it ended, and who has been told.
// An action's file says only what is asked for, since the model can write to
// it. The ledger is in the State, out of the model's reach. An action to which
// nothing has happened yet has no entry.
//
// The loop changes the ledger as it sends and reports, a person does with
// Approve and Reject, and Queue clears the entry of an action that is asked for
// anew. They may be in different processes, so all go through [queue.update],
// which holds the State's lock. That lock is never held during a send.
//
// Each change is saved whole or not at all, and in an order that makes a crash
// harmless:
//
//   - An attempt is saved before the service is called. If no outcome follows,
//     the next run repeats the send under the same id while the kind's Window
//     lasts, and after that the action is Uncertain.
//   - The outcome is saved before the file moves to actions/done/. A file that
//     is left in the queue, or put back there, is moved and not sent again.
//   - That the model or a person was told is saved only as the iteration ends.
//     They may be told twice, but they do not miss it.
type ledger map[string]ledgerEntry

type ledgerEntry struct {
	// Kind is kept so that the action can be listed once its file is gone.
	Kind string `json:"kind"`
	// ApprovedDigest is the digest of the content that a person approved.
	ApprovedDigest string `json:"approved,omitempty"`
	// Attempted is when the first attempt began whose outcome is unknown.
	Attempted time.Time `json:"attempted,omitzero"`
	// State is empty, Manual or final.
	State State `json:"state,omitempty"`
	// Detail is the last attempt's result or error, or the reason for a rejection.
	Detail string `json:"detail,omitempty"`
	// NoticeKey is the key of the last notice that a person has had.
	NoticeKey string `json:"noticed,omitempty"`
	// ModelTold says that the model has been told how the action ended.
	ModelTold bool `json:"heard,omitempty"`
	// Changed is when the entry was last set.
	Changed time.Time `json:"changed"`
}

// loadLedger returns a copy of the ledger, for reading.
func loadLedger(state *boucle.State) (ledger, error) {
	l := ledger{}
	if err := state.Load(layout.LedgerKey, &l); err != nil {
		return nil, err
	}
	return l, nil
}

// set makes entry the one for a.
func (l ledger) set(a Action, entry ledgerEntry) {
	entry.Kind = a.Kind
	entry.Changed = time.Now().UTC()
	l[a.ID] = entry
}

// forgetOld drops the old entries of actions that are not among those queued.
func (l ledger) forgetOld(queued []Action) {
	for id, entry := range l {
		if time.Since(entry.Changed) <= ledgerRetention {
			continue
		}
		if _, inQueue := findByID(queued, id); !inQueue {
			delete(l, id)
		}
	}
}

// idsByChange returns the ids, the most recently changed last.
func (l ledger) idsByChange() []string {
	byChange := func(a, b string) int { return l[a].Changed.Compare(l[b].Changed) }
	return slices.SortedFunc(maps.Keys(l), byChange)
}
