package soak

import (
	"encoding/json"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// failuresBeforeAlert is the default of [alerts] after_failures.
const failuresBeforeAlert = 3

// alarms is what the person has been told, and what they should have been.
type alarms struct {
	// failuresInARow counts only the failures that the test is sure of.
	failuresInARow int
	// toldOfFailure says that the last news that the person had was of a failure.
	toldOfFailure bool
	// behindWebhook is the webhook's count of alerts less each other channel's.
	behindWebhook map[string]int
}

// checkAlarms compares the alerts and the pings with the round's runs, of which
// that many ended with a record.
func (w *world) checkAlarms(recorded int, killed bool) {
	w.readWebhook()
	w.checkChannel("alerts by command", w.alertsByCommand(), killed)
	if w.mail != nil {
		w.checkChannel("alerts by e-mail", w.alertsByMail(), killed)
	}

	pings := w.pings.Take()
	w.counts["pings"] += len(pings)
	if len(pings) < recorded {
		w.violate(pingsEachRun, "%d pings for %d runs", len(pings), recorded)
	}

	failures := w.alarms.failuresInARow
	if failures < failuresBeforeAlert {
		return
	}
	if !w.alarms.toldOfFailure {
		w.violate(alertsOnFailure, "%d failures in a row, and no alert", failures)
	}
	if recorded == 0 || len(pings) == 0 {
		return
	}
	if !strings.HasSuffix(pings[len(pings)-1].Path, "/fail") {
		w.violate(pingsEachRun, "%d failures in a row, and the ping says that all is well", failures)
	}
}

// readWebhook reads what the person has been told since the last round.
func (w *world) readWebhook() {
	for _, alert := range w.webhook.Take() {
		w.counts["alerts by webhook"]++
		w.talk.readNotice(alert.Body)
		// One alert may hold both kinds of news, of which the later counts, or neither.
		failure := strings.LastIndex(alert.Body, "failing (")
		recovery := strings.LastIndex(alert.Body, "It works again")
		if failure >= 0 || recovery >= 0 {
			w.alarms.toldOfFailure = failure > recovery
		}
	}
}

func (w *world) alertsByCommand() int {
	return strings.Count(testenv.Read(w.t, w.outside, alertsFile), "\n")
}

func (w *world) alertsByMail() int {
	var inbox struct{ Total int }
	testenv.Must(w.t, json.Unmarshal([]byte(w.mail.Inbox()), &inbox))
	return inbox.Total
}

// checkChannel checks that a channel, which has had total alerts so far, had as
// many in this round as the webhook. A kill may come between two channels, so a
// round with one is excused.
func (w *world) checkChannel(channel string, total int, killed bool) {
	byWebhook := w.counts["alerts by webhook"]
	behind := byWebhook - total
	if behind != w.alarms.behindWebhook[channel] && !killed {
		w.violate(channelsAgree, "%d %s, and %d by webhook", total, channel, byWebhook)
	}
	w.alarms.behindWebhook[channel] = behind
	w.counts[channel] = total
}

// checkWatchdogIsSilent runs the watchdog beside an iteration. It prints only if
// it takes the loop for stopped, which no fault may make it do. It may rightly
// fail, as on a full disk.
func (w *world) checkWatchdogIsSilent() {
	out, _ := w.cronCommand(w.watchdog).Output()
	if len(out) > 0 {
		w.violate(noFalseAlarm, "%s", out)
	}
}

// auditAlarms checks the alarms once the agent has caught up.
func (w *world) auditAlarms() {
	if w.alarms.toldOfFailure {
		w.violate(alertsOnFailure, "no notice of the recovery")
	}
	// A watchdog that could not even start would have been silent all along.
	out, err := w.cronCommand(w.watchdog).CombinedOutput()
	if err != nil {
		w.violate(noFalseAlarm, "the watchdog fails with no fault to blame: %v: %s", err, out)
	}
}
