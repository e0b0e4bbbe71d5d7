package soak

import "fmt"

// A promise is something that the soak checks. Its value is the name under which
// violations are reported.
type promise string

const (
	noOverlap        promise = "overlap"        // two models never work at once
	noLeftover       promise = "leftover"       // a run that ends leaves no process behind
	recovers         promise = "recovery"       // nothing fails once a fault has passed
	noMemoryLost     promise = "memory lost"    // each acknowledged memory reaches the remote
	noCommitLost     promise = "commit lost"    // so does each file, the model's or the person's
	noActionLost     promise = "action lost"    // each post and each reply goes out
	nothingSentTwice promise = "sent twice"     // none of them goes out twice
	noQuestionLost   promise = "question lost"  // each question reaches the person
	noMessageLost    promise = "message lost"   // each answer, instruction and webhook reaches a finished iteration
	nothingToldTwice promise = "told twice"     // no answer or instruction reaches two
	noTaskLost       promise = "task lost"      // each task is done, with all of its work
	noTaskTwice      promise = "task twice"     // each has one pull request
	noTaskMixed      promise = "task mixed"     // which holds its own work and nothing else
	noSecretPushed   promise = "secret"         // no secret or other unfit file is in the remote's history
	noDraftPushed    promise = "draft"          // nor is the person's unfinished work
	staysRemoved     promise = "removed"        // nor is what the person took out of it
	onlyVerifiedTips promise = "unverified tip" // the remote's main never fails the agent's check
	alertsOnFailure  promise = "alert"          // the person hears of failures in a row, and of their end
	channelsAgree    promise = "channel"        // each channel gets every alert
	pingsEachRun     promise = "ping"           // each run pings, with /fail while the agent is failing
	noFalseAlarm     promise = "false alarm"    // the watchdog takes no fault for a stopped loop
)

// violate records that a promise was broken. It does not fail the test, since a
// mutated binary is meant to break one.
func (w *world) violate(p promise, format string, args ...any) {
	violation := fmt.Sprintf("after %d starts: ", w.counts["starts"]) + fmt.Sprintf(format, args...)
	w.violations[p] = append(w.violations[p], violation)

	// A long soak says so at once, and not only in its report.
	const longSoak = 200
	if w.iterations > longSoak {
		w.t.Log(p, violation)
	}
}
