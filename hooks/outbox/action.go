package outbox

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/boucle-go/boucle/internal/schema"
)

// A Request asks for an action.
type Request struct {
	// Kind is a [Kind.Name].
	Kind string `json:"kind"`
	// Args are the kind's arguments, as a JSON object.
	Args json.RawMessage `json:"args"`
	// AfterPush holds the action until an iteration has pushed all its work.
	AfterPush bool `json:"after_push,omitempty"`
}

// An Action is a queued [Request].
type Action struct {
	// ID is a UUID.
	ID string `json:"id"`
	Request
	// Iteration is the id of the iteration that asked for it.
	Iteration string `json:"iteration,omitempty"`
	// Created is when it did.
	Created time.Time `json:"created"`
	// State is where it stands. What its file says of that is only for reading.
	State State `json:"state,omitempty"`
	// Detail is the result, the error, or what is being waited for.
	Detail string `json:"detail,omitempty"`
	// Attempted is set if an earlier attempt may have taken the action. It is when the
	// first such attempt began.
	Attempted time.Time `json:"-"`
}

// A State is where an [Action] stands.
type State string

// The states. The last three are final.
const (
	Queued    State = "queued"    // goes out with the next run
	Waiting   State = "waiting"   // needs approval
	Approved  State = "approved"  // goes out with the next run
	Uncertain State = "uncertain" // may have been sent: approve to send again, or reject
	Manual    State = "manual"    // for a person to do, and then reject
	Invalid   State = "invalid"   // its file needs fixing
	Sent      State = "sent"      // the service took it
	Failed    State = "failed"    // the service refused it
	Rejected  State = "rejected"  // a person ended it
)

// WaitsForPerson reports whether an action in this state stays there until a person approves or rejects it.
func (s State) WaitsForPerson() bool { return s == Waiting || s == Uncertain || s == Manual }

// due reports whether an action in this state is to be sent.
func (s State) due() bool { return s == Queued || s == Approved }

// ended reports whether the state is final.
func (s State) ended() bool { return s == Sent || s == Failed || s == Rejected }

// digestBytes is how much of the hash a digest keeps.
const digestBytes = 16

// Digest identifies the exact content of a, to which an approval is bound.
func (a Action) Digest() string {
	sum := sha256.Sum256(fmt.Appendln(nil, a.ID, a.Kind, a.AfterPush, schema.Canonical(a.Args)))
	return hex.EncodeToString(sum[:digestBytes])
}

func findByID(actions []Action, id string) (Action, bool) {
	for _, a := range actions {
		if a.ID == id {
			return a, true
		}
	}
	return Action{}, false
}
