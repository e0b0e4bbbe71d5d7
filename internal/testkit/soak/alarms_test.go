package soak

import (
	"encoding/json"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// listen reads what the person has been told since the last iteration. Unless
// a kill came between two channels, each must have had as many alerts.
func (w *world) listen(killed bool) {
	for _, alert := range w.inbox.Take() {
		w.counts["alerts by webhook"]++
		if bad, good := strings.LastIndex(alert.Body, "failing ("), strings.LastIndex(alert.Body, "It works again"); bad != good {
			w.alarmed = bad > good
		}
	}
	totals := map[string]int{"alerts by command": strings.Count(testenv.Read(w.t, w.outside, "alerts"), "\n")}
	if w.mail != nil {
		var inbox struct{ Total int }
		testenv.Must(w.t, json.Unmarshal([]byte(w.mail.Inbox()), &inbox))
		totals["alerts by e-mail"] = inbox.Total
	}
	for channel, total := range totals {
		behind := w.counts["alerts by webhook"] - total
		if behind != w.behind[channel] && !killed {
			w.violate("channel", "%d %s, and %d by webhook", total, channel, w.counts["alerts by webhook"])
		}
		w.counts[channel], w.behind[channel] = total, behind
	}
}

// checkAlarms holds the alerts and the pings against the runs that ended.
func (w *world) checkAlarms(ended int, killed bool) {
	w.listen(killed)
	pings := w.pings.Take()
	w.counts["pings"] += len(pings)
	if len(pings) < ended {
		w.violate("ping", "%d pings for %d runs", len(pings), ended)
	}
	if w.failures < 3 {
		return
	}
	if !w.alarmed {
		w.violate("alert", "%d failures in a row, and no alert", w.failures)
	}
	if ended > 0 && len(pings) > 0 && !strings.HasSuffix(pings[len(pings)-1].Path, "/fail") {
		w.violate("ping", "%d failures in a row, and the ping says that all is well", w.failures)
	}
}

// watch runs the watchdog, which must not take any fault for a stopped loop.
func (w *world) watch() {
	if out, _ := w.cron(w.watchdog).Output(); len(out) > 0 {
		w.violate("false alarm", "%s", out)
	}
}
