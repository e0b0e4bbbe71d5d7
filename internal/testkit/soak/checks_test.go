package soak

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
)

// checkRound checks what must hold after each round.
func (w *world) checkRound(runs []*run, mayFail bool) {
	recorded := 0
	killed := false
	for _, run := range runs {
		if !run.cmd.ProcessState.Exited() {
			killed = true
			w.counts["killed"]++
			w.alarms.failuresInARow = 0 // it may have ended well just before the kill
			continue
		}
		var rec boucle.Record
		if err := json.Unmarshal(run.stdout.Bytes(), &rec); err != nil {
			w.checkRunWithoutRecord(run)
			continue
		}
		recorded++
		w.checkRecord(rec, mayFail)
	}
	w.checkAftermath(recorded, killed)
}

// checkAftermath checks the alarms and the processes, once so many runs have left a record.
func (w *world) checkAftermath(recorded int, killed bool) {
	w.checkAlarms(recorded, killed)
	w.unsettled = killed || recorded == 0 || len(w.last.Pushes) == 0 && !w.last.NeedsPerson
	if killed {
		return // it is for the next run to end what a killed one left
	}
	leftovers := w.killAll()
	if len(leftovers) > 0 {
		w.violate(noLeftover, "%q", leftovers)
	}
}

// checkRunWithoutRecord accepts only a run that found another one in progress.
func (w *world) checkRunWithoutRecord(run *run) {
	stderr := run.stderr.String()
	if strings.Contains(stderr, "already running") {
		w.counts["busy"]++
		return
	}
	w.violate(recovers, "no record: %s", stderr)
	w.alarms.failuresInARow = 0 // its outcome is unknown
}

// checkRecord counts an iteration, and checks that it failed only for a reason.
func (w *world) checkRecord(rec boucle.Record, mayFail bool) {
	w.last = rec
	w.printed = append(w.printed, rec)
	w.counts[string(rec.Outcome)]++
	if rec.Answer != "" {
		w.counts["answered by "+rec.Model]++
	}
	if rec.Outcome != boucle.OutcomeFailed {
		w.alarms.failuresInARow = 0
		w.waitsForPerson = w.waitsForPerson && rec.Outcome != boucle.OutcomeOK
		return
	}
	w.alarms.failuresInARow++

	waitsForPerson := rec.NeedsPerson && w.waitsForPerson
	if !mayFail && !couldNotFix(rec) && !waitsForPerson {
		w.violate(recovers, "failed with no fault to blame: %s", rec.Detail)
	}
}

// brokenTask finds the id of a task in whose checkout the model has left the broken file.
var brokenTask = regexp.MustCompile(`^the task (\S+) was not pushed: the check "! test -e ` + BrokenFile)

// couldNotFix reports whether an iteration failed a check that the model broke earlier, and
// had no chance to fix: it was at a usage limit, or on another task.
func couldNotFix(rec boucle.Record) bool {
	if rec.Reason != boucle.ReasonVerify {
		return false
	}
	match := brokenTask.FindStringSubmatch(rec.Detail)
	wasOnAnotherTask := match != nil && match[1] != rec.Task
	return rec.Answer == "" || wasOnAnotherTask
}
