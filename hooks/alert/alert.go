// Package alert tells a person when an agent needs one.
//
// An [Alerter] is a hook. It alerts after several failures in a row, at once
// for trouble that [boucle.NeedsPerson], when a usage limit outlasts its wait, and
// when one or any other problem has lasted a day. It also sends each
// [boucle.Announcement]. An alert counts as sent only when a channel has taken it;
// until then every iteration tries again. Failures that last get a reminder each
// day, and their end a notice.
package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// DefaultAfterFailures is how many failures in a row raise an alert.
const DefaultAfterFailures = 3

const (
	// day is the time between reminders, and how long trouble that needs no
	// person may last before one is told.
	day = 24 * time.Hour

	maxTitleBytes = 200
	maxBodyBytes  = 20_000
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
func (m Message) Title() string {
	return text.Line("[boucle] "+m.Agent+": "+m.Subject, maxTitleBytes)
}

// String returns the title and the body.
func (m Message) String() string {
	return m.Title() + "\n\n" + text.Plain(m.Body) + "\n"
}

// A Channel delivers messages to a person.
type Channel interface {
	// Send returns nil only if m was delivered.
	Send(ctx context.Context, m Message) error
}

// ChannelFunc makes a [Channel] of a function.
type ChannelFunc func(ctx context.Context, m Message) error

// Send calls f.
func (f ChannelFunc) Send(ctx context.Context, m Message) error { return f(ctx, m) }

// An Alerter is a [boucle.LastHook]: the loop calls it after the other hooks,
// wherever it is listed, so that it sees their problems. Even with no channel,
// it keeps .boucle-failures.json in the agent's folder.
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

var (
	_ boucle.LastHook = Alerter{}
	_ boucle.Resetter = Alerter{}
)

// RunsLast implements [boucle.LastHook].
func (Alerter) RunsLast() {}

// Reset implements [boucle.Resetter]. The next failure is then alerted without
// waiting for the daily reminder, since a person has acted and takes it for fixed.
func (Alerter) Reset(state *boucle.State) error {
	_, err := updateLog(state, func(log alertLog) { log.forgetSending(failureKey) })
	return err
}

// Raise sends m, unless a message with the same key went out in the last day.
// If no channel takes it, every later call tries again.
func (a Alerter) Raise(ctx context.Context, state *boucle.State, key string, m Message) error {
	return a.updateAndSend(ctx, state, func(log alertLog) { log.raise(key, m) })
}

// Resolve sends m if key has been raised, and lets that be raised anew.
func (a Alerter) Resolve(ctx context.Context, state *boucle.State, key string, m Message) error {
	return a.updateAndSend(ctx, state, func(log alertLog) { log.resolve(key, m) })
}

// updateAndSend applies change to the stored log, and then sends all that is
// pending as one message.
func (a Alerter) updateAndSend(ctx context.Context, state *boucle.State, change func(alertLog)) error {
	if len(a.Channels) == 0 {
		return nil
	}
	log, err := updateLog(state, change)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsavableState, err)
	}
	keys := log.pendingKeys()
	if len(keys) == 0 {
		return nil
	}
	delivered, sendErr := a.send(ctx, log.combine(keys))
	if !delivered {
		return sendErr
	}
	// One channel is enough for the alerts to count as sent, but the failure
	// of another is still reported.
	return errors.Join(sendErr, markSent(state, keys))
}

// send gives m to every channel, and reports whether at least one took it. The
// error is that of the channels which did not, so it may come beside true.
func (a Alerter) send(ctx context.Context, m Message) (bool, error) {
	m.Body = text.Head(m.Body, maxBodyBytes)
	delivered := false
	var errs []error
	for _, channel := range a.Channels {
		if err := channel.Send(ctx, m); err != nil {
			errs = append(errs, fmt.Errorf("an alert was not delivered: %w", err))
			continue
		}
		delivered = true
	}
	return delivered, errors.Join(errs...)
}
