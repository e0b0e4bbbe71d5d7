package testenv

import (
	"strings"
	"testing"
	"time"
)

const (
	// maxQuotedRunes is how much of a text a failed check shows.
	maxQuotedRunes = 6000
	// pollInterval is how often Eventually looks.
	pollInterval = 5 * time.Millisecond
)

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails ends the test if err is nil, and otherwise checks its text as Contains does.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

// Contains fails the test unless s holds each of parts, in that order.
func Contains(t testing.TB, s string, parts ...string) {
	t.Helper()
	rest := s
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Errorf("missing (or out of order) %q in:\n%.*s", part, maxQuotedRunes, s)
			return
		}
		rest = after
	}
}

// Lacks fails the test if s holds any of parts.
func Lacks(t testing.TB, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(s, part) {
			t.Errorf("unwanted %q in:\n%.*s", part, maxQuotedRunes, s)
		}
	}
}

// Eventually waits until ok is true, and ends the test after a minute.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !ok() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pollInterval)
	}
}
