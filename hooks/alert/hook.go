package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// The keys under which the hook puts its alerts in the log. They are stored.
const (
	// failureKey also starts the key of every other failure, so that one
	// notice resolves them all.
	failureKey       = "failure"
	stateFailureKey  = failureKey + " state"
	quotaKey         = "quota"
	problemKeyPrefix = "problem "
	lastingKeyPrefix = "lasting "
	newsKeyPrefix    = "news "
	itemKeyPrefix    = "item "
)

// maxCauses is how many causes of one reason get an alert each, in a run of
// failures. It bounds the alerts for an error that is worded anew each time.
const maxCauses = 5

// An ending is what the hook knows about an iteration that has just ended.
type ending struct {
	record    boucle.Record
	reminders []boucle.Reminder
	dir       string
	wording   boucle.Wording
	// previous and current are the streak without this iteration, and with it.
	previous streak
	current  streak
	// alarming says that the streak is long enough for an alert, or that the
	// iteration failed in a way that needs a person.
	alarming bool
}

// Handle implements [boucle.Hook]. It acts only at [boucle.StageDone].
func (a Alerter) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StageDone {
		return nil
	}
	// Every step is taken even if an earlier one fails, since it is just when
	// things break that a person has to be told.
	record := it.Snapshot()
	previous, loadErr := loadStreak(it.State, it.Dir)
	current := previous.after(record, it.ModelErr)
	end := ending{
		record:    record,
		reminders: it.Reminders,
		dir:       it.Dir,
		wording:   it.Wording,
		previous:  previous,
		current:   current,
		alarming:  current.Count >= cmp.Or(a.AfterFailures, DefaultAfterFailures) || record.NeedsPerson,
	}

	alertErr := a.updateAndSend(ctx, it.State, end.addTo)
	if errors.Is(alertErr, errUnsavableState) {
		alertErr = errors.Join(alertErr, a.announceWithoutLog(ctx, end))
	}
	if current.Count > 0 && !current.AlertSent {
		current.AlertSent = wasSent(it.State, end.keyForFailure)
	}
	saveErr := it.State.Save(layout.FailuresKey, current)

	var reportErr error
	switch {
	case saveErr != nil:
		reportErr = a.alertUnsavableState(ctx, it, saveErr)
	case errors.Is(alertErr, errUnsavableState):
		reportErr = a.alertUnsavableState(ctx, it, alertErr)
	default:
		clearStateAlertFlag(it.Dir)
		reportErr = writeFailuresFile(it.Dir, current.Failures)
	}

	// A streak that cannot be saved never grows, so it must not pass for a short one.
	isFailing := end.alarming || saveErr != nil
	pingErr := a.ping(ctx, isFailing)
	return errors.Join(loadErr, alertErr, saveErr, reportErr, pingErr)
}

// addTo raises and resolves in log all that the iteration calls for.
func (e ending) addTo(log alertLog) {
	// An alert about unsavable state could not be logged when it was sent. It
	// is logged here, so that the end of that trouble gets a notice too.
	if sent := stateAlertSent(e.dir); !sent.IsZero() {
		log[stateFailureKey] = &logEntry{Raised: sent, Sent: sent}
	}
	e.addFailure(log)
	e.addQuotaWait(log)
	e.addProblems(log)
	e.addAnnouncements(log)
	e.addReminders(log)
}

// keyForFailure gives each cause that needs a person a key of its own. When they
// have dealt with one, the alert about it then does not hold back the next for a day.
func (e ending) keyForFailure(log alertLog) string {
	if !e.record.NeedsPerson {
		return failureKey
	}
	reasonKey := failureKey + " " + string(e.record.Reason)
	causeKey := fmt.Sprintf("%s %.4x", reasonKey, sha256.Sum256([]byte(withoutFigures(e.record.Detail))))
	causes := 0
	for key := range log {
		if key != causeKey && strings.HasPrefix(key, reasonKey+" ") {
			causes++
		}
	}
	if causes >= maxCauses {
		return reasonKey
	}
	return causeKey
}

// withoutFigures drops the words that may differ each time one cause is met, such
// as times, ids and commits. Paths stay.
func withoutFigures(detail string) string {
	words := slices.DeleteFunc(strings.Fields(detail), func(word string) bool {
		return strings.ContainsAny(word, "0123456789") && !strings.Contains(word, "/")
	})
	return strings.Join(words, " ")
}

func (e ending) addFailure(log alertLog) {
	switch {
	case e.record.Outcome == boucle.OutcomeFailed && e.alarming:
		log.raise(e.keyForFailure(log), e.failingMessage())
	case e.current.Count == 0:
		log.resolve(failureKey, e.recoveredMessage())
	}
}

// addAnnouncements gives each announcement a key of its own, so that it goes out once.
func (e ending) addAnnouncements(log alertLog) {
	for i, news := range e.record.Announcements {
		key := fmt.Sprintf("%s%s %d", newsKeyPrefix, e.record.ID, i)
		log.raise(key, e.announcementMessage(news))
	}
}

// addReminders raises what waits for a person, and drops what no longer does, so that
// nobody is asked about it once a channel works again.
func (e ending) addReminders(log alertLog) {
	stillWaiting := map[string]bool{}
	for _, reminder := range e.reminders {
		key := itemKeyPrefix + reminder.Item
		m := newMessage(e.record.Agent, reminder.Subject, reminder.Text, "Where: "+e.dir)
		m.Item = reminder.Item
		log.raise(key, m)
		stillWaiting[key] = true
	}
	maps.DeleteFunc(log, func(key string, _ *logEntry) bool {
		return strings.HasPrefix(key, itemKeyPrefix) && !stillWaiting[key]
	})
}

// addProblems raises a problem that needs a person at once. It raises any
// other one time only, when its source has had problems for a day.
func (e ending) addProblems(log alertLog) {
	stillLasting := map[string]bool{}
	for _, problem := range e.record.Problems {
		if problem.NeedsPerson {
			key := fmt.Sprintf("%s%s %.8x", problemKeyPrefix, problem.Source, sha256.Sum256([]byte(problem.Key)))
			log.raise(key, e.needsPersonMessage(problem))
			continue
		}
		key := lastingKeyPrefix + problem.Source
		e.addLastingProblem(log, key, problem)
		stillLasting[key] = true
	}
	// Only an ok iteration shows that a problem has ended. Any other may not
	// have got as far as the problem's source.
	if e.record.Outcome != boucle.OutcomeOK {
		return
	}
	maps.DeleteFunc(log, func(key string, _ *logEntry) bool {
		return strings.HasPrefix(key, lastingKeyPrefix) && !stillLasting[key]
	})
}

func (e ending) addLastingProblem(log alertLog, key string, problem boucle.Problem) {
	entry := log[key]
	if entry == nil || storedtime.IsAhead(entry.Since) {
		entry = &logEntry{Since: e.record.Started}
		log[key] = entry
	}
	entry.Message = e.lastingProblemMessage(problem, entry.Since)
	entry.Raised = time.Now().UTC()
	entry.Pending = entry.Sent.IsZero() && e.record.Started.Sub(entry.Since) > day
}
