// Package commitmsg writes the messages of Boucle's commits, and reads them back.
package commitmsg

import (
	"regexp"
	"strings"
)

// DefaultPrefix starts the subject of the commit that holds an iteration's work.
const DefaultPrefix = "Loop iteration: "

// The keys of the trailers that end a message.
const (
	IterationKey = "Boucle-Iteration"
	OutcomeKey   = "Boucle-Outcome"
	CostKey      = "Boucle-Cost-USD"
	TaskKey      = "Boucle-Task"
	UndoKey      = "Boucle-Undoes"
)

// Summary returns a subject without [DefaultPrefix].
func Summary(subject string) string { return strings.TrimPrefix(subject, DefaultPrefix) }

var trailerLine = regexp.MustCompile(`(?im)^Boucle-[\w-]+:.*\n?`)

// WithoutTrailers returns a model's words without the lines that could pass for Boucle's trailers.
func WithoutTrailers(words string) string { return trailerLine.ReplaceAllString(words, "") }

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
