package soak

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/lock"
)

// startServer starts "boucle serve" with no more variables than cron gives. It starts no
// run until the returned lock is released, since the soak chooses the moment for each.
func (w *world) startServer() (*household.Server, *lock.Lock) {
	stateDirs, err := filepath.Glob(w.home + "/.local/state/boucle/*")
	testenv.Must(w.t, err)
	turn, err := lock.Wait(w.t.Context(), filepath.Join(stateDirs[0], layout.LocalDir, layout.AttendLock))
	testenv.Must(w.t, err)
	return household.Start(w.t, w.cronCommand(w.binary+" serve --port 0")), turn
}

// sendWebhook also looks at the pages, whatever state the last round has left.
func (w *world) sendWebhook(server *household.Server) {
	words := w.talk.newWords()
	server.Wake("agent", words)
	w.talk.webhooks = append(w.talk.webhooks, words)
	w.counts["webhooks"]++
	for _, page := range []string{"/", "/agents/agent", "/agents/agent/iterations/last", "/metrics"} {
		code, html := server.Do(http.MethodGet, page, "")
		if code != http.StatusOK {
			w.violate(recovers, "the page %s: %d: %s", page, code, html)
		}
		if strings.Contains(html, Secret) {
			w.violate(noSecretPushed, "the page %s shows it", page)
		}
	}
}

// leaveWebhook sends one that the next scheduled run has to take.
func (w *world) leaveWebhook() {
	server, turn := w.startServer()
	defer turn.Release()
	w.sendWebhook(server)
	testenv.Must(w.t, server.Stop())
}

// mayBeWoken reports whether the server can start the round's run. The faults that
// strike during a run need its process, and the others here could bring a second run.
func (w *world) mayBeWoken(r round) bool {
	isInTheWay := func(f fault) bool { return f.during != nil || f.mayFail }
	return r.starts == 1 && !w.unsettled && !w.waitsForPerson && !slices.ContainsFunc(r.faults, isInTheWay) &&
		w.telegram.Unconfirmed() == 0 && !w.last.NeedsPerson
}

// wokenRun finds the id in the line that the server logs when a run has ended.
var wokenRun = regexp.MustCompile(`agent: .*, iteration (\S+):`)

// wake has the server start a run for a webhook, and returns its record.
func (w *world) wake() boucle.Record {
	server, turn := w.startServer()
	w.sendWebhook(server)
	turn.Release()
	w.counts["starts"]++
	w.counts["woken by the server"]++
	const patience = 2 * time.Minute
	for start := time.Now(); !wokenRun.MatchString(server.Log()); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			w.t.Fatalf("the server has started no run:\n%s", server.Log())
		}
	}
	testenv.Must(w.t, server.Stop())

	out, err := w.personCommand("log", "--json", wokenRun.FindStringSubmatch(server.Log())[1]).Output()
	testenv.Must(w.t, err)
	var record boucle.Record
	testenv.Must(w.t, json.Unmarshal(out, &record))
	return record
}

// auditWebhooks checks that each has reached a model that answered, or was dropped by a stop.
// A crash may repeat one.
func (w *world) auditWebhooks() {
	records := w.recordsByID()
	dropped := ""
	for _, record := range records {
		for _, problem := range record.Problems {
			if problem.Source == "trigger" && record.Reason == boucle.ReasonStopped {
				dropped += problem.Text
			}
		}
	}
	for _, words := range w.talk.webhooks {
		if strings.Contains(dropped, words) {
			w.counts["webhooks dropped by a stop"]++
			continue
		}
		if !slices.ContainsFunc(w.readersOf(words), func(id string) bool { return records[id].Answer != "" }) {
			w.violate(noMessageLost, "the webhook %s", words)
		}
	}
}
