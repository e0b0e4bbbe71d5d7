// Package note reads and edits the Markdown file of one entry, in every
// dialect that Broca opens.
package note

import (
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

// A Note is an entry as its file has it. Created is zero if neither the
// frontmatter nor the file's name has a date, and SupersededBy is as typed.
type Note struct {
	boucle.Entry
	// Undated is for the caller to set, if it supplies Created itself.
	Undated bool
	// Links are the relations that the bash program appended to the body.
	Links []Link
	// Warnings name the values that were not understood.
	Warnings []string
}

// A Link leads from a note to the entry in the file Target.
type Link struct{ Type, Target string }

// Stem returns a file's name without its extension.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// Parse reads the file called name, which is relative to the folder of entries.
func Parse(name string, data []byte) (Note, error) {
	src := textfile.Decode(data)
	if strings.ContainsRune(src, 0) {
		return Note{}, errors.New("it is not text: save it as UTF-8")
	}
	if strings.TrimSpace(src) == "" {
		return Note{}, errors.New("it is empty: write something in it, or remove it")
	}
	d, err := split(src)
	if err != nil {
		return Note{}, err
	}
	b := d.cutBody()
	n := Note{Links: b.links, Entry: boucle.Entry{
		ID:           first(Line(d.find("id").text()), Stem(name)),
		Type:         first(Line(d.find("type").text()), DefaultType),
		Tags:         d.find("tags", "tag").list(),
		Iteration:    d.find("iteration").text(),
		SupersededBy: d.find("superseded_by").text(),
		Content:      Trim(strings.Join(d.lines[b.from:b.to], "")),
	}}
	n.readTitle(d, b)
	n.readConfidence(d.find("confidence").text())
	n.readDates(d, name)
	seen := map[string]bool{}
	for _, f := range d.fields {
		if seen[f.key] {
			n.warn("%s is given twice, and the last one counts: remove one", text.Line(f.key, 40))
		}
		seen[f.key] = true
	}
	return n, nil
}

// Trim drops the blank lines around s, but not the first line's indentation.
func Trim(s string) string {
	lead := s[:len(s)-len(strings.TrimLeft(s, " \t\r\n"))]
	return trimEnd(s[strings.LastIndexByte(lead, '\n')+1:])
}

func first(values ...string) string {
	for _, v := range values {
		if v != "" {
			return v
		}
	}
	return ""
}

func (n *Note) warn(format string, args ...any) {
	n.Warnings = append(n.Warnings, fmt.Sprintf(format, args...))
}

func (n *Note) readTitle(d document, b body) {
	f := d.find("title")
	title := f.text()
	// The Rust program took a "---" in the title for the end of the
	// frontmatter, and put the key that it was adding there.
	if before, rest, ok := strings.Cut(title, "superseded_by: "); ok && f.verbatim {
		if successor, after, ok := strings.Cut(rest, "\n---"); ok {
			title, n.SupersededBy = strings.TrimSuffix(before, "\n")+"---"+after, first(n.SupersededBy, successor)
		}
	}
	n.Title = first(title, b.heading, path.Base(n.ID))
}

func (n *Note) readConfidence(s string) {
	n.Confidence = DefaultConfidence
	if s == "" {
		return
	}
	number, percent := strings.CutSuffix(strings.Replace(s, ",", ".", 1), "%")
	c, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		c /= 100
	}
	if err == nil && !math.IsNaN(c) {
		n.Confidence = min(max(c, 0), 1)
	}
	if err != nil || n.Confidence != c {
		n.warn("confidence %q counts as %v: write a number from 0 to 1", text.Line(s, 40), n.Confidence)
	}
}

func (n *Note) readDates(d document, name string) {
	date := func(keys ...string) (t time.Time, ok bool) {
		f := d.find(keys...)
		s := f.text()
		if s == "" {
			return t, true
		}
		t, err := ParseTime(s)
		if err != nil {
			n.warn("%s: %v", f.key, err)
		}
		return t, err == nil
	}
	if n.Created, _ = date("created", "learned", "date", "created_at"); n.Created.IsZero() {
		n.Created = TimeInName(name)
	}
	until, ok := date("valid_until", "expires")
	// An end that cannot be read may have passed.
	n.ValidUntil, n.Stale = Day(until), !ok
	if s := d.find("ttl", "ttl_days").text(); s != "" {
		days, err := strconv.Atoi(strings.TrimRight(strings.ToLower(s), " days"))
		switch {
		case err != nil || days < 0:
			n.warn("ttl %q is ignored: write a number of days", text.Line(s, 40))
		case days == 0 && n.ValidUntil.IsZero():
			n.ValidUntil = Day(n.Created)
		default:
			n.TTLDays = min(days, MaxTTL)
		}
	}
}

// Expiry returns the moment at which e turns stale, or zero if it never does.
func Expiry(e boucle.Entry) (t time.Time) {
	if e.TTLDays > 0 {
		t = e.Created.AddDate(0, 0, e.TTLDays+1)
	}
	if end := e.ValidUntil.AddDate(0, 0, 1); !e.ValidUntil.IsZero() && (t.IsZero() || end.Before(t)) {
		t = end
	}
	return t
}

// A body says which lines are the content. Without a title key, a leading
// heading and the bash program's trailing links are not.
type body struct {
	from, to int
	heading  string
	links    []Link
}

func (d document) cutBody() body {
	b := body{from: d.body, to: len(d.lines)}
	if d.find("title").text() == "" {
		leading, fenced := true, false
		for i := b.from; i < b.to && b.heading == ""; i++ {
			line := trimEnd(d.lines[i])
			fenced = fenced != (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"))
			if heading, ok := strings.CutPrefix(line, "# "); ok && !fenced {
				if b.heading = strings.TrimSpace(heading); leading {
					b.from = i + 1
				}
			}
			leading = leading && line == ""
		}
		b.cutLinks(d.lines)
	}
	return b
}

func (b *body) cutLinks(lines []string) {
	for i := b.to - 1; i >= b.from; i-- {
		line := trimEnd(lines[i])
		if line == "" {
			continue
		}
		kind, target, _ := strings.Cut(line, ": ")
		if len(kind) < 2 || kind[0] != '_' || strings.Contains(kind, " ") || !strings.HasSuffix(target, ".md_") {
			return
		}
		b.links, b.to = append(b.links, Link{kind[1:], strings.TrimSuffix(target, "_")}), i
	}
}
