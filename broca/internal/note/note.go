// Package note reads and edits the Markdown file of one entry, in every
// dialect that Broca opens: its own, files that people wrote by hand, and those
// of the two earlier versions of Broca, here called the bash program and the
// Rust program.
package note

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// What an entry has when its file does not say.
const (
	DefaultType       = "fact"
	DefaultConfidence = 0.8
)

// MaxTTL is the most days that a ttl may count: a century.
const MaxTTL = 36500

// maxQuoted is how many bytes of a file's text a warning or an error repeats.
const maxQuoted = 40

// A Note is an entry as its file has it. Created is zero if neither the
// frontmatter nor the file's name has a date, and SupersededBy is as typed.
type Note struct {
	boucle.Entry
	// Name is the file, relative to the folder of entries.
	Name string
	// Folder is for the caller to set, if it reads several.
	Folder int
	// Line is the line of the file on which Content starts, from 1.
	Line int
	// Undated is for the caller to set, if it supplies Created itself.
	Undated bool
	// Links are the relations that the bash program appended to the body.
	Links []Link
	// Warnings name the values that were not understood.
	Warnings []string

	fields []field
	// inlineTags counts those at the end of Tags that only the text has.
	inlineTags int
}

// ErrEmpty is the error for a file with no text.
var ErrEmpty = errors.New("it is empty: write something in it, or remove it")

// Empty returns the note of a file that has only a name.
func Empty(name string) Note {
	return newNote(name, document{})
}

// LineAt returns the line of the file that holds the byte of Content at offset.
func (n Note) LineAt(offset int) int { return n.Line + strings.Count(n.Content[:offset], "\n") }

// StartOfLine returns the offset in Content at which a line of the file starts, or the nearest that there is.
func (n Note) StartOfLine(line int) int {
	offset := 0
	current := n.Line
	for text := range strings.Lines(n.Content) {
		if current >= line {
			break
		}
		offset += len(text)
		current++
	}
	return offset
}

// A Link leads from a note to another entry.
type Link struct {
	// Type names the relation, such as "related".
	Type string
	// Target is the other entry's file.
	Target string
}

// Stem returns a file's name without its extension.
func Stem(name string) string {
	return strings.TrimSuffix(name, path.Ext(name))
}

// Parse reads the file called name, which is relative to the folder of entries.
// A value that it does not understand is a warning, and not an error.
func Parse(name string, data []byte) (Note, error) {
	src := textfile.Decode(data)
	if strings.ContainsRune(src, 0) {
		return Note{}, errors.New("it is not text: save it as UTF-8")
	}
	if strings.TrimSpace(src) == "" {
		return Note{}, ErrEmpty
	}
	d, err := parseDocument(src)
	if err != nil {
		return Note{}, err
	}
	return newNote(name, d), nil
}

func newNote(name string, d document) Note {
	b := d.body()
	n := Note{
		Entry: boucle.Entry{
			ID:           cmp.Or(Line(d.find("id").text()), Stem(name)),
			Type:         cmp.Or(Line(d.find("type").text()), DefaultType),
			Tags:         d.find("tags", "tag").list(),
			Iteration:    d.find("iteration").text(),
			SupersededBy: d.find("superseded_by").text(),
			Content:      Trim(strings.Join(d.lines[b.start:b.end], "")),
		},
		Name:   name,
		Line:   b.firstLineWithText(d.lines) + 1,
		Links:  b.links,
		fields: d.fields,
	}
	n.addInlineTags()
	n.readProperties()
	n.readTitle(d.find("title"), b.heading)
	n.readConfidence(d.find("confidence").text())
	n.readCreated(d.find(dateKeys...), name)
	n.readValidUntil(d.find("valid_until", "expires"))
	n.readTTL(d.find("ttl", "ttl_days").text())
	n.warnOfRepeatedKeys(d.fields)
	return n
}

func (n *Note) warn(format string, args ...any) {
	n.Warnings = append(n.Warnings, fmt.Sprintf(format, args...))
}

// readTitle takes the title from its field, or else the heading, or else the id.
func (n *Note) readTitle(f field, heading string) {
	title := f.text()
	if f.verbatim {
		var successor string
		title, successor = cutMisplacedSuccessor(title)
		n.SupersededBy = cmp.Or(n.SupersededBy, successor)
	}
	n.Title = cmp.Or(title, heading, path.Base(n.ID))
}

// cutMisplacedSuccessor takes a superseded_by key out of a title. The Rust
// program took a "---" in the title for the end of the frontmatter, and put the
// key that it was adding there.
func cutMisplacedSuccessor(s string) (title, successor string) {
	before, rest, ok := strings.Cut(s, "superseded_by: ")
	if !ok {
		return s, ""
	}
	successor, after, ok := strings.Cut(rest, "\n"+delimiter)
	if !ok {
		return s, ""
	}
	return strings.TrimSuffix(before, "\n") + delimiter + after, successor
}

func (n *Note) readConfidence(value string) {
	n.Confidence = DefaultConfidence
	if value == "" {
		return
	}
	if confidence, ok := parseFraction(value); ok {
		n.Confidence = min(max(confidence, 0), 1)
		if n.Confidence == confidence {
			return
		}
	}
	n.warn("confidence %q counts as %v: write a number from 0 to 1", text.Line(value, maxQuoted), n.Confidence)
}

// parseFraction reads a number such as "0.8", "0,8" or "80%".
func parseFraction(s string) (float64, bool) {
	s = strings.Replace(s, ",", ".", 1)
	s, isPercentage := strings.CutSuffix(s, "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || math.IsNaN(number) {
		return 0, false
	}
	if isPercentage {
		number /= 100
	}
	return number, true
}

// readCreated takes the date from its field, or else from the file's name.
func (n *Note) readCreated(f field, name string) {
	created, err := f.time()
	if err != nil {
		n.warn("%s: %v", f.key, err)
	}
	if created.IsZero() {
		created = TimeInName(name)
	}
	n.Created = created
}

func (n *Note) readValidUntil(f field) {
	until, err := f.time()
	if err != nil {
		n.warn("%s: %v", f.key, err)
		n.Stale = true // an end that cannot be read may have passed
	}
	n.ValidUntil = Day(until)
}

// readTTL reads a number of days, such as "30", "30d" or "30 days". It needs
// Created and ValidUntil to have been read.
func (n *Note) readTTL(value string) {
	if value == "" {
		return
	}
	const unitLetters = " days"
	days, err := strconv.Atoi(strings.TrimRight(strings.ToLower(value), unitLetters))
	if err != nil || days < 0 {
		n.warn("ttl %q is ignored: write a number of days", text.Line(value, maxQuoted))
		return
	}
	if days == 0 && n.ValidUntil.IsZero() {
		// A TTLDays of 0 would mean for ever, and this entry lasts only for its first day.
		n.ValidUntil = Day(n.Created)
		return
	}
	n.TTLDays = min(days, MaxTTL)
}

func (n *Note) warnOfRepeatedKeys(fields []field) {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.key] {
			n.warn("%s is given twice, and the last one counts: remove one", text.Line(f.key, maxQuoted))
		}
		seen[f.key] = true
	}
}

// Expiry returns the moment at which e turns stale, or zero if it never does.
// With both a ttl and a last day, the earlier end counts.
func Expiry(e boucle.Entry) time.Time {
	var ttlEnd time.Time
	if e.TTLDays > 0 {
		ttlEnd = e.Created.AddDate(0, 0, e.TTLDays+1)
	}
	if e.ValidUntil.IsZero() {
		return ttlEnd
	}
	lastDayEnd := e.ValidUntil.AddDate(0, 0, 1)
	if ttlEnd.IsZero() || lastDayEnd.Before(ttlEnd) {
		return lastDayEnd
	}
	return ttlEnd
}
