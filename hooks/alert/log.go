package alert

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// forgetAfter is how long the log keeps an alert that is no longer raised.
const forgetAfter = 30 * day

// resolvedKeyPrefix starts the key of a notice that some trouble has ended.
const resolvedKeyPrefix = "resolved "

// An alertLog holds the alerts that wait to be sent and those that were sent
// lately, each under a key that names its trouble. It is how one trouble makes
// one alert a day, however many iterations meet it.
//
// It is stored in the State under layout.AlertsKey. The hook changes it after
// each iteration, and so do Raise and Resolve, which another process such as
// the watchdog may call. Each change is made under the State's lock.
//
// An alert is saved as pending before any channel sees it, and marked as sent
// only after one has taken it. So a crash never loses a saved alert, and one
// between those two saves repeats it. The lock is not held while sending, so
// two processes may also both send an alert.
type alertLog map[string]*logEntry

// A logEntry is the newest message about one trouble.
type logEntry struct {
	Message
	// Raised is when the trouble was last met.
	Raised time.Time `json:"raised"`
	// Sent is when a channel last took an alert about it.
	Sent time.Time `json:"sent,omitzero"`
	// Pending says that the message waits to be sent.
	Pending bool `json:"pending"`
	// Since is when a problem was first seen, for one that waits a day.
	Since time.Time `json:"since,omitzero"`
}

// updateLog applies change to the stored log, and returns the log as saved.
func updateLog(state *boucle.State, change func(alertLog)) (alertLog, error) {
	if err := state.Load(layout.AlertsKey, &alertLog{}); err != nil {
		// A damaged log is dropped, since a repeated alert is better than
		// none. If it cannot be, the update fails and says so.
		_ = state.Delete(layout.AlertsKey)
	}
	log := alertLog{}
	err := state.Update(layout.AlertsKey, &log, func() error {
		change(log)
		log.forgetOld()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return log, nil
}

// markSent records that a channel has taken the alerts under keys.
func markSent(state *boucle.State, keys []string) error {
	log := alertLog{}
	return state.Update(layout.AlertsKey, &log, func() error {
		for _, key := range keys {
			entry := log[key]
			if entry == nil {
				continue // another process has resolved it in the meantime
			}
			entry.Pending = false
			entry.Sent = time.Now().UTC()
		}
		return nil
	})
}

// wasSent reports whether the stored log shows that an alert went out, under the key
// that keyIn chooses.
func wasSent(state *boucle.State, keyIn func(alertLog) string) bool {
	var log alertLog
	if err := state.Load(layout.AlertsKey, &log); err != nil {
		return false
	}
	entry := log[keyIn(log)]
	return entry != nil && !entry.Sent.IsZero()
}

// raise makes m pending, unless an alert under key went out in the last day.
func (log alertLog) raise(key string, m Message) {
	entry := log[key]
	if entry == nil {
		entry = &logEntry{}
		log[key] = entry
	}
	if !entry.Sent.IsZero() {
		m.Subject = "reminder: " + m.Subject
	}
	entry.Message = m
	entry.Raised = time.Now().UTC()
	entry.Pending = storedtime.Age(entry.Sent) >= day
}

// resolve ends the trouble under the keys that start with prefix. If there was
// any, it makes the notice m pending.
func (log alertLog) resolve(prefix string, m Message) {
	found := false
	for key := range log {
		if strings.HasPrefix(key, prefix) {
			delete(log, key)
			found = true
		}
	}
	if found {
		log[resolvedKeyPrefix+prefix] = &logEntry{Message: m, Raised: time.Now().UTC(), Pending: true}
	}
}

// forgetSending lets the troubles under the keys that start with prefix be alerted anew.
func (log alertLog) forgetSending(prefix string) {
	for key, entry := range log {
		if strings.HasPrefix(key, prefix) {
			entry.Sent = time.Time{}
		}
	}
}

func (log alertLog) forgetOld() {
	maps.DeleteFunc(log, func(_ string, entry *logEntry) bool {
		return time.Since(entry.Raised) > forgetAfter
	})
}

// pendingKeys returns the keys of the alerts that wait, the earliest raised first.
func (log alertLog) pendingKeys() []string {
	var keys []string
	for key, entry := range log {
		if entry.Pending {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(log[a].Raised.Compare(log[b].Raised), strings.Compare(a, b))
	})
	return keys
}
