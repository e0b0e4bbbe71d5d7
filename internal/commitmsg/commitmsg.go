// Package commitmsg writes the messages of Boucle's commits, and reads them back.
package commitmsg

import "strings"

// workPrefix starts the subject of the commit that holds an iteration's work.
const workPrefix = "Loop iteration: "

// The keys of the trailers that end a message.
const (
	IterationKey = "Boucle-Iteration"
	OutcomeKey   = "Boucle-Outcome"
	CostKey      = "Boucle-Cost-USD"
	UndoKey      = "Boucle-Undoes"
)

// WorkSubject returns the subject of a commit of an iteration's work.
func WorkSubject(summary string) string { return workPrefix + summary }

// Summary undoes [WorkSubject]. It returns any other subject as it is.
func Summary(subject string) string { return strings.TrimPrefix(subject, workPrefix) }

// A Trailer is a "Key: value" line at the end of a message.
type Trailer struct{ Key, Value string }

// Message joins a subject and its trailers.
func Message(subject string, trailers ...Trailer) string {
	var b strings.Builder
	b.WriteString(subject + "\n\n")
	for _, t := range trailers {
		b.WriteString(t.Key + ": " + t.Value + "\n")
	}
	return b.String()
}
