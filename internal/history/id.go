package history

import (
	"crypto/rand"
	"strings"
	"time"
)

// idLayout is the start of an iteration's id, in UTC.
const idLayout = "20060102-150405-"

// NewID returns a unique id for an iteration, which sorts by the time of its start.
func NewID(start time.Time) string {
	const randomLetters = 8
	return start.UTC().Format(idLayout) + strings.ToLower(rand.Text()[:randomLetters])
}

// StartOf returns the second in which the iteration with that id started, and whether the id tells.
func StartOf(id string) (time.Time, bool) {
	start, err := time.Parse(idLayout, id[:min(len(id), len(idLayout))])
	return start, err == nil
}
