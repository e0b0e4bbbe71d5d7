package broca

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// This file cleans and checks what callers give the store to write.

// MaxEntryBytes is the size in bytes of the largest entry file or journal item.
const MaxEntryBytes = 1 << 20

// maxIDBytes keeps an id within what file systems allow for a name.
const maxIDBytes = 200

// cleanText returns s as it will read back from a file.
func cleanText(s string) string { return note.Trim(textfile.Decode([]byte(s))) }

// cleanTitle returns e's title as one line, or the start of its content if it has none.
func cleanTitle(e boucle.Entry) string {
	if title := strings.TrimSpace(note.Line(e.Title)); title != "" {
		return title
	}
	return titleFrom(e.Content)
}

// titleFrom returns the first words of content.
func titleFrom(content string) string {
	const maxTitleBytes = 72
	line, _, _ := strings.Cut(strings.TrimLeft(content, "#- \t\n"), "\n")
	line = strings.TrimSpace(note.Line(line))
	if line == "" {
		return "Untitled"
	}
	title := text.Head(line, maxTitleBytes)
	wasCut := title != line
	if lastSpace := strings.LastIndexByte(title, ' '); wasCut && lastSpace > 0 {
		return title[:lastSpace] + "…"
	}
	return title
}

// checkID refuses an id that cannot be a file's name.
func checkID(id string) error {
	forbidden := func(r rune) bool { return !isLetterOrDigit(r) && !strings.ContainsRune("-_.:", r) }
	if len(id) > maxIDBytes || strings.HasPrefix(id, ".") || strings.ContainsFunc(id, forbidden) {
		const maxShownBytes = 80
		return fmt.Errorf("the id %q cannot name a file: use up to %d letters, digits and - _ . : with no dot first",
			text.Line(id, maxShownBytes), maxIDBytes)
	}
	return nil
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// checkText refuses content that is empty, binary or too large.
func checkText(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("the content is empty: give some text")
	}
	if strings.ContainsRune(s, 0) {
		return errors.New("the content is not text: it has a NUL byte")
	}
	return checkSize(len(s))
}

func checkSize(bytes int) error {
	if bytes > MaxEntryBytes {
		return fmt.Errorf("the entry is %w of 1 MiB: split it", errTooLarge)
	}
	return nil
}

// checkValues refuses an entry whose numbers or dates are out of range.
func checkValues(e boucle.Entry) error {
	if !isFraction(e.Confidence) {
		return fmt.Errorf("confidence is %v: give a number from 0 to 1", e.Confidence)
	}
	if e.TTLDays < 0 || e.TTLDays > note.MaxTTL {
		return fmt.Errorf("ttl is %d: give a number of days up to %d", e.TTLDays, note.MaxTTL)
	}
	// The year 1 is that of the zero time, which only ValidUntil may be.
	if !hasYearFrom(e.Created, 2) || !hasYearFrom(e.ValidUntil, 1) {
		return errors.New("a date is out of range: give a year of four digits")
	}
	return nil
}

// isFraction reports whether x is a number from 0 to 1.
func isFraction(x float64) bool { return !math.IsNaN(x) && x >= 0 && x <= 1 }

// hasYearFrom reports whether t's year is at least first, and fits in four digits.
func hasYearFrom(t time.Time, first int) bool { return t.Year() >= first && t.Year() <= 9999 }

// checkMarkers returns a [*MarkerError] if any of texts has a prompt-injection marker.
func checkMarkers(texts ...string) error {
	for _, s := range texts {
		if marker, found := inject.Find(s); found {
			return &MarkerError{Marker: marker}
		}
	}
	return nil
}
