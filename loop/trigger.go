package loop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on the sections that wait for a prompt.
const (
	maxTriggerKiB      = 32 // of each
	maxAllTriggersKiB  = 128
	maxTriggerSections = 50
)

// triggerSource is the name under which those sections appear in records.
const triggerSource = "trigger"

// ErrTriggersFull is wrapped by the error of [Loop.Trigger] while too many sections wait.
var ErrTriggersFull = errors.New("too much waits for the model already")

// triggers is what [Loop.Trigger] has left, in the state that is local to this machine.
//
// Any process adds to it. A run clears Wanted as it starts, so all that were given before
// then count as one, and any that comes later brings a further run. The run shows the oldest
// of the sections that it found at its start, and drops those once it is on record as having read
// them. So a crash loses none, and at worst repeats them.
type triggers struct {
	Wanted   bool           `json:"wanted,omitempty"`
	Sections []savedSection `json:"sections,omitempty"`
}

// A savedSection is a [boucle.Section] as it is stored.
type savedSection struct {
	Title    string          `json:"title"`
	Text     string          `json:"text"`
	Trusted  bool            `json:"trusted,omitempty"`
	Priority boucle.Priority `json:"priority,omitempty"`
	Volatile bool            `json:"volatile,omitempty"`
	// TakenBy is the id of the last run that chose it for its prompt.
	TakenBy string `json:"taken_by,omitempty"`
	// Tries counts the calls that were meant to read it, and did not.
	Tries int `json:"tries,omitempty"`
}

// Trigger asks for an iteration ahead of the interval, and returns at once. [Loop.Run] starts it
// within a second, in whichever process that is, or when the one in progress has ended. All triggers
// that come before an iteration starts count as one. They wait during a pause or a hold, and outside
// [Config.Hours], and [Config.TriggerGap] limits their rate.
//
// The sections, if there are any, are in each prompt until a model has read them, also after a crash.
// They take up to a third of a prompt, and the rest bring a further iteration. Those of a call that is
// stopped, or that has failed for the third time, are dropped with a problem. Each is cut to 32 KiB.
// While 50 wait, or 128 KiB, further ones are refused with an error that wraps [ErrTriggersFull],
// and the iteration is asked for all the same.
func (l *Loop) Trigger(sections ...boucle.Section) error {
	var refusal error
	err := l.updateTriggers(func(t *triggers) {
		t.Wanted = true
		refusal = t.add(sections)
	})
	if err != nil {
		return err
	}
	return refusal
}

// add takes all of the sections, or none. One that waits already is not repeated.
func (t *triggers) add(sections []boucle.Section) error {
	all := slices.Clone(t.Sections)
	for _, section := range sections {
		saved := savedSection{
			Title:    text.Line(secret.Redact(section.Title, nil), maxTitle),
			Text:     secret.Redact(section.Text, nil),
			Trusted:  section.Trusted,
			Priority: section.Priority,
			Volatile: section.Volatile,
		}
		if len(saved.Text) > maxTriggerKiB<<10 {
			saved.Text = text.Head(saved.Text, maxTriggerKiB<<10) + cutMark
		}
		if saved.Text != "" && !slices.Contains(all, saved) {
			all = append(all, saved)
		}
	}
	size := 0
	for _, saved := range all {
		size += len(saved.Text)
	}
	if len(all) > maxTriggerSections || size > maxAllTriggersKiB<<10 {
		return fmt.Errorf("%w (the limit is %d texts, or %d KiB): try again when it has run",
			ErrTriggersFull, maxTriggerSections, maxAllTriggersKiB)
	}
	t.Sections = all
	return nil
}

func (l *Loop) updateTriggers(change func(*triggers)) error {
	var t triggers
	return l.local.Update(layout.TriggersKey, &t, func() error {
		change(&t)
		return nil
	})
}

// Triggered reports whether an iteration should start now because of a [Loop.Trigger]. It is
// for a program that calls [Loop.RunOnce] itself, which also has to limit the rate.
func (l *Loop) Triggered() bool {
	var t triggers
	if err := l.local.Load(layout.TriggersKey, &t); err != nil {
		return false // the next run reports it
	}
	return t.Wanted && !l.isRunning() && !l.isClosed()
}

// isClosed reports whether a run would do nothing at all, because of a pause, a hold or the hours.
func (l *Loop) isClosed() bool {
	wait, _ := l.currentWait() // a run reports the error
	return wait != nil && wait.Reason != boucle.ReasonQuota || l.Hold() != nil
}
