// Package alert tells a person when an agent needs one.
//
// An [Alerter] is a hook. It alerts after several failures in a row, at once
// for trouble that [boucle.NeedsPerson], when a usage limit outlasts its wait, and
// when one or any other problem has lasted a day. It also sends each
// [boucle.Announcement] and [boucle.Reminder]. An alert counts as sent only when a
// channel has taken it; until then every iteration tries again. Failures that last get
// a reminder each day, and their end a notice.
package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
	// Item is the id of the question or the action that waits, if the alert is about one alone.
	Item string `json:"item,omitempty"`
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

// A SeparateChannel is a [Channel] that gets each alert as a message of its own, as suits
// a chat. Any other gets the alerts that are due together as one message.
type SeparateChannel interface {
	Channel
	// SendsSeparately does nothing. It marks the channel.
	SendsSeparately()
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

// updateAndSend applies change to the stored log, and then sends all that is pending.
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
	var messages []Message
	for _, key := range keys {
		messages = append(messages, log[key].Message)
	}
	delivered, sendErr := a.send(ctx, messages...)
	if delivered == 0 {
		return sendErr
	}
	// One channel is enough for an alert to count as sent, but the failure
	// of another is still reported.
	return errors.Join(sendErr, markSent(state, keys[:delivered]))
}

// Send gives m to every channel at once, whatever has been sent before, and reports whether
// at least one took it. The error is that of the channels which did not, so it may come beside true.
func (a Alerter) Send(ctx context.Context, m Message) (bool, error) {
	delivered, err := a.send(ctx, m)
	return delivered > 0, err
}

// send gives messages to every channel, and returns how many of the first ones some
// channel has taken.
func (a Alerter) send(ctx context.Context, messages ...Message) (int, error) {
	delivered := 0
	var errs []error
	for _, channel := range a.Channels {
		taken, err := sendTo(ctx, channel, messages)
		if err != nil {
			errs = append(errs, fmt.Errorf("an alert was not delivered: %w", err))
		}
		delivered = max(delivered, taken)
	}
	return delivered, errors.Join(errs...)
}

// sendTo returns how many of the first messages the channel has taken.
func sendTo(ctx context.Context, channel Channel, messages []Message) (int, error) {
	if _, isSeparate := channel.(SeparateChannel); !isSeparate {
		if err := channel.Send(ctx, bounded(combine(messages))); err != nil {
			return 0, err
		}
		return len(messages), nil
	}
	for i, m := range messages {
		if err := channel.Send(ctx, bounded(m)); err != nil {
			return i, err
		}
	}
	return len(messages), nil
}

func bounded(m Message) Message {
	m.Body = text.Head(strings.ReplaceAll(m.Body, "\r\n", "\n"), maxBodyBytes)
	return m
}

// combine makes one message of several, of which there is at least one.
func combine(messages []Message) Message {
	m := messages[0]
	others := messages[1:]
	for _, other := range others {
		m.Body += "\n\nAlso: " + other.Subject + "\n" + other.Body
	}
	if len(others) > 0 {
		m.Subject += fmt.Sprintf(" (and %d more)", len(others))
		m.Item = ""
	}
	return m
}
