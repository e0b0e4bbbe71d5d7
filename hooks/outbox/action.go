package outbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	queueDir  = "actions"
	doneDir   = "actions/done"
	ledgerKey = "outbox.ledger"
	// keep is for how long the ledger remembers an action that has left the queue.
	keep = 30 * 24 * time.Hour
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
	Invalid   State = "invalid"   // its file needs mending
	Sent      State = "sent"
	Failed    State = "failed"
	Rejected  State = "rejected"
)

func (s State) ended() bool { return s == Sent || s == Failed || s == Rejected }

// A ledger is what is known of each action, out of the model's reach.
type ledger map[string]entry

type entry struct {
	Kind string `json:"kind"`
	// Approved is the digest of the content that a person approved.
	Approved string `json:"approved,omitempty"`
	// Attempted is when the first attempt began whose outcome is unknown.
	Attempted time.Time `json:"attempted,omitzero"`
	// State is empty, Manual or final.
	State  State  `json:"state,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Noticed is the last notice that a person has had.
	Noticed string `json:"noticed,omitempty"`
	// Heard says that the model has been told how it ended.
	Heard   bool      `json:"heard,omitempty"`
	Changed time.Time `json:"changed"`
}

func (l ledger) change(a Action, f func(*entry)) {
	e := l[a.ID]
	f(&e)
	e.Kind, e.Changed = a.Kind, time.Now().UTC()
	l[a.ID] = e
}

// canonical spells JSON without regard to white space, escapes or key order.
func canonical(raw json.RawMessage) string {
	var value any
	dec := json.NewDecoder(bytes.NewReader(raw))
	if dec.UseNumber(); dec.Decode(&value) != nil {
		return "null"
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // it has just been decoded
	return strings.TrimSpace(b.String())
}

// Digest identifies the exact content of a, to which an approval is bound.
func (a Action) Digest() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, a.ID, a.Kind, a.AfterPush, canonical(a.Args))))
}

// judge sets the state of a.
func (o Outbox) judge(it *boucle.Iteration, a Action, l ledger) Action {
	e := l[a.ID]
	k, _, err := o.check(it, a.Request)
	switch a.State, a.Detail = Queued, e.Detail; {
	case e.State != "":
		a.State = e.State
	case !e.Attempted.IsZero() && k.Name != "" && time.Since(e.Attempted) >= k.Window:
		a.State, a.Detail = Uncertain, "It may have been sent, and a retry could repeat it. "+e.Detail
	case err != nil:
		a.State, a.Detail = Invalid, err.Error()
	case e.Approved == a.Digest():
		a.State = Approved
	case k.NeedsApproval && e.Approved != "":
		a.State, a.Detail = Waiting, "It has changed since it was approved."
	case k.NeedsApproval:
		a.State = Waiting
	}
	return a
}

// read returns the queue, oldest first. Files that are not named after an id are notes.
func (o Outbox) read(it *boucle.Iteration, l ledger) ([]Action, error) {
	files, err := os.ReadDir(filepath.Join(it.Dir, queueDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	actions := []Action{}
	for _, f := range files {
		id, ok := strings.CutSuffix(f.Name(), ".json")
		if u, err := uuid.Parse(id); !ok || err != nil || u.String() != id {
			continue
		}
		a, err := readFile(it.Dir, queueDir, id)
		if a = o.judge(it, a, l); err != nil && !a.State.ended() {
			a.State, a.Detail = Invalid, err.Error()
		}
		actions = append(actions, a)
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return a.Created.Compare(b.Created) })
	return actions, nil
}

func readFile(root, dir, id string) (a Action, err error) {
	source, err := textfile.Read(filepath.Join(root, dir, id+".json"))
	if err == nil {
		err = json.Unmarshal([]byte(source), &a)
	}
	// What is shown, approved and sent is then one and the same.
	if a.ID, a.Args = id, json.RawMessage(canonical(a.Args)); err != nil {
		err = fmt.Errorf("%s/%s.json cannot be read: %w", dir, id, err)
	}
	return a, err
}

// write runs under the ledger's lock, so one temporary name serves.
func write(root, dir string, a Action) error {
	if a.Args = json.RawMessage(canonical(a.Args)); dir == queueDir {
		a.State, a.Detail = "", ""
	}
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	r, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer r.Close()
	const temp = doneDir + "/.git" // a name that git never adds
	if err := cmp.Or(enc.Encode(a), r.MkdirAll(doneDir, 0o777), r.RemoveAll(temp)); err != nil {
		return err
	}
	f, err := r.Create(temp)
	if err != nil {
		return err
	}
	_, err = f.Write(data.Bytes())
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return r.Rename(temp, dir+"/"+a.ID+".json")
}

// locked lets f change the ledger and the queue, as their only writer.
func (o Outbox) locked(it *boucle.Iteration, f func(ledger, []Action) error) error {
	l := ledger{}
	return it.State.Update(ledgerKey, &l, func() error {
		actions, err := o.read(it, l)
		if err != nil {
			return err
		}
		maps.DeleteFunc(l, func(id string, e entry) bool {
			return time.Since(e.Changed) > keep && !slices.ContainsFunc(actions, func(a Action) bool { return a.ID == id })
		})
		return f(l, actions)
	})
}

// List returns the actions in the queue, oldest first, and then those that
// left it in the last 30 days.
func (o Outbox) List(it *boucle.Iteration) ([]Action, error) {
	l := ledger{}
	if err := it.State.Load(ledgerKey, &l); err != nil {
		return nil, err
	}
	actions, err := o.read(it, l)
	queued := len(actions)
	for _, id := range slices.SortedFunc(maps.Keys(l), func(a, b string) int { return l[a].Changed.Compare(l[b].Changed) }) {
		if e := l[id]; e.State.ended() && !slices.ContainsFunc(actions[:queued], func(a Action) bool { return a.ID == id }) {
			a, _ := readFile(it.Dir, doneDir, id) // a receipt may have been tidied away
			a.Kind, a.State, a.Detail = e.Kind, e.State, e.Detail
			actions = append(actions, a)
		}
	}
	return actions, err
}

// Approve lets a go out with the next run, provided that it is still exactly
// what [Outbox.List] returned. Only a person's decision should lead here.
func (o Outbox) Approve(it *boucle.Iteration, a Action) error {
	return o.decide(it, a.ID, func(now Action, e *entry) error {
		if now.Digest() != a.Digest() {
			return errors.New("it has changed since it was read: look at it again")
		}
		if now.State == Invalid || now.State == Manual {
			return fmt.Errorf("it is %s: %s", now.State, now.Detail)
		}
		if e.Approved = a.Digest(); now.State == Uncertain {
			e.Attempted, e.Detail, e.Noticed = time.Time{}, "", ""
		}
		return nil
	})
}

// Reject ends a. The model is told, with the reason if there is one.
func (o Outbox) Reject(it *boucle.Iteration, a Action, reason string) error {
	return o.decide(it, a.ID, func(_ Action, e *entry) error {
		e.State, e.Detail = Rejected, text.Line(reason, 1000)
		return nil
	})
}

func (o Outbox) decide(it *boucle.Iteration, id string, f func(Action, *entry) error) error {
	return o.locked(it, func(l ledger, actions []Action) (err error) {
		i := slices.IndexFunc(actions, func(a Action) bool { return a.ID == id && !a.State.ended() })
		if i < 0 {
			return fmt.Errorf("the action %s has already ended", id)
		}
		l.change(actions[i], func(e *entry) { err = f(actions[i], e) })
		return err
	})
}
