// Package alert tells a person when an agent needs one.
//
// An [Alerter] is a hook. It alerts after several failures in a row, at once
// for trouble that [boucle.NeedsPerson], and when a usage limit or any other
// problem has lasted a day. An alert counts as sent only when a channel has taken it; until then
// every iteration tries again. Failures that last get a reminder each day,
// and their end a notice.
package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// DefaultAfterFailures is how many failures in a row raise an alert.
const DefaultAfterFailures = 3

const (
	bookKey = "alert.book"
	day     = 24 * time.Hour
)

// A Message is one alert.
type Message struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Agent is the agent's name.
	Agent string `json:"agent"`
	// Subject is one line, without the agent's name.
	Subject string `json:"subject"`
	// Body says what broke, since when and what to try.
	Body string `json:"body"`
}

// Title returns the subject with the agent's name, as one line.
func (m Message) Title() string { return text.Line("[boucle] "+m.Agent+": "+m.Subject, 200) }

// String returns the title and the body.
func (m Message) String() string { return m.Title() + "\n\n" + text.Plain(m.Body) + "\n" }

// A Channel delivers messages to a person.
type Channel interface {
	// Send returns nil only if m was delivered.
	Send(ctx context.Context, m Message) error
}

// ChannelFunc makes a [Channel] of a function.
type ChannelFunc func(ctx context.Context, m Message) error

// Send calls f.
func (f ChannelFunc) Send(ctx context.Context, m Message) error { return f(ctx, m) }

// An Alerter is a [boucle.Hook]. List it last, so that it hears of the other
// hooks' problems. Even with no channel, it keeps .boucle-failures.json.
type Alerter struct {
	// Channels all get every message.
	Channels []Channel
	// AfterFailures defaults to [DefaultAfterFailures].
	AfterFailures int
	// Ping gives a Healthchecks-style URL. It is called after every iteration,
	// with "/fail" while failures are being alerted, so that the service there
	// notices a dead machine.
	Ping boucle.CredentialProvider
}

// A book holds what is to be said, and what was said lately, by key.
type book map[string]*item

type item struct {
	Message
	Raised  time.Time `json:"raised"`
	Sent    time.Time `json:"sent,omitzero"`
	Pending bool      `json:"pending"`
	// Since is when a problem was first seen, for one that waits a day.
	Since time.Time `json:"since,omitzero"`
}

func (b book) raise(key string, m Message) {
	it := cmp.Or(b[key], &item{})
	if !it.Sent.IsZero() {
		m.Subject = "reminder: " + m.Subject
	}
	it.Message, it.Raised, it.Pending = m, time.Now().UTC(), time.Since(it.Sent).Abs() >= day
	b[key] = it
}

// resolve ends the trouble under keys that start with prefix, if there is any.
func (b book) resolve(prefix string, m Message) {
	n := len(b)
	if maps.DeleteFunc(b, func(key string, _ *item) bool { return strings.HasPrefix(key, prefix) }); len(b) < n {
		b["resolved "+prefix] = &item{Message: m, Raised: time.Now().UTC(), Pending: true}
	}
}

// Raise sends m, unless a message with the same key went out in the last day.
// If no channel takes it, every later call tries again.
func (a Alerter) Raise(ctx context.Context, state *boucle.State, key string, m Message) error {
	return a.change(ctx, state, func(b book) { b.raise(key, m) })
}

// Resolve sends m if key has been raised, and lets that be raised anew.
func (a Alerter) Resolve(ctx context.Context, state *boucle.State, key string, m Message) error {
	return a.change(ctx, state, func(b book) { b.resolve(key, m) })
}

// errState marks trouble with the State itself.
var errState = errors.New("the agent's state cannot be saved")

// change updates the book, then sends all that is pending as one message.
func (a Alerter) change(ctx context.Context, state *boucle.State, f func(book)) error {
	if len(a.Channels) == 0 {
		return nil
	}
	b := book{}
	if state.Load(bookKey, &book{}) != nil {
		_ = state.Delete(bookKey) // a repeated alert is better than none
	}
	err := state.Update(bookKey, &b, func() error {
		f(b)
		maps.DeleteFunc(b, func(_ string, it *item) bool { return time.Since(it.Raised) > 30*day })
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", errState, err)
	}
	keys := slices.SortedFunc(maps.Keys(b), func(x, y string) int { return b[x].Raised.Compare(b[y].Raised) })
	if keys = slices.DeleteFunc(keys, func(key string) bool { return !b[key].Pending }); len(keys) == 0 {
		return nil
	}
	m := b[keys[0]].Message
	for _, key := range keys[1:] {
		m.Body += "\n\nAlso: " + b[key].Subject + "\n" + b[key].Body
	}
	if len(keys) > 1 {
		m.Subject += fmt.Sprintf(" (and %d more)", len(keys)-1)
	}
	delivered, err := a.send(ctx, m)
	if !delivered {
		return err
	}
	b = book{}
	return errors.Join(err, state.Update(bookKey, &b, func() error {
		for _, key := range keys {
			if it := b[key]; it != nil {
				it.Pending, it.Sent = false, time.Now().UTC()
			}
		}
		return nil
	}))
}

func (a Alerter) send(ctx context.Context, m Message) (delivered bool, errs error) {
	m.Body = text.Head(m.Body, 20_000)
	for _, c := range a.Channels {
		if err := c.Send(ctx, m); err != nil {
			errs = errors.Join(errs, fmt.Errorf("an alert was not delivered: %w", err))
		} else {
			delivered = true
		}
	}
	return delivered, errs
}
