package note

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Format returns the file of a new entry.
func Format(e boucle.Entry) []byte {
	var b strings.Builder
	b.WriteString("---\n")
	for _, f := range encode(e) {
		if f.value != "" {
			b.WriteString(f.key + ": " + f.value + "\n")
		}
	}
	b.WriteString("---\n" + e.Content + "\n")
	return []byte(b.String())
}

// encode returns the frontmatter of e. Keys that it leaves out have no value.
func encode(e boucle.Entry) []field {
	tags := make([]string, len(e.Tags))
	for i, tag := range e.Tags {
		tags[i] = quote(tag)
	}
	var ttl string
	if e.TTLDays > 0 {
		ttl = strconv.Itoa(e.TTLDays)
	}
	stamp := func(t time.Time, layout string) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(layout)
	}
	return []field{
		{key: "id", value: quote(e.ID)},
		{key: "title", value: quote(e.Title)},
		{key: "type", value: quote(e.Type)},
		{key: "tags", value: "[" + strings.Join(tags, ", ") + "]"},
		{key: "confidence", value: strconv.FormatFloat(e.Confidence, 'f', -1, 64)},
		{key: "created", value: stamp(e.Created, time.RFC3339)},
		{key: "ttl", value: ttl},
		{key: "valid_until", value: stamp(e.ValidUntil, time.DateOnly)},
		{key: "iteration", value: quote(e.Iteration)},
		{key: "superseded_by", value: quote(e.SupersededBy)},
	}
}

// quote spells s so that any YAML reader finds a string. It never uses double
// quotes, because those of the Rust program are read without escapes.
func quote(s string) string {
	s = Line(s)
	if s == "" {
		return ""
	}
	// A number, a date or a time has no letter past F but these.
	word := strings.ContainsFunc(strings.ToLower(s), func(r rune) bool {
		return unicode.IsLetter(r) && r > 'f' && !strings.ContainsRune("otxz", r)
	}) || s[0] > '9'
	if plain(s) && word && !slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(s)) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// aliases are the other keys under which a value is read.
var aliases = [][2]string{{"tags", "tag"}, {"ttl", "ttl_days"}, {"valid_until", "expires"}}

// Edit changes a file that reads as old so that it reads as e. It rewrites
// only the lines of the values that differ.
func Edit(data []byte, old, e boucle.Entry) ([]byte, error) {
	src := string(data)
	if strings.HasPrefix(src, "\xff\xfe") || strings.HasPrefix(src, "\xfe\xff") || strings.Count(src, "\r") > strings.Count(src, "\r\n") {
		// UTF-16, and lines that end in a bare carriage return, cannot be edited as they are.
		src = textfile.Decode(data)
	}
	src, marked := strings.CutPrefix(src, bom)
	d, err := split(src)
	if err != nil {
		return nil, err
	}
	eol := "\n"
	if len(d.lines) > 0 && strings.HasSuffix(d.lines[0], "\r\n") {
		eol = "\r\n"
	}
	b := d.cutBody()
	headed := b.from > d.body
	if e.Content != old.Content {
		// The title key keeps the new text's own heading in the text.
		if !headed && d.find("title").text() == "" && len(b.links) == 0 {
			old.Title = ""
		}
		content := strings.ReplaceAll(e.Content+"\n", "\n", eol)
		if headed {
			d.lines[b.from-1] = trimEnd(d.lines[b.from-1]) + eol + eol
		}
		if len(b.links) > 0 {
			content += eol
		}
		d.lines = slices.Replace(d.lines, b.from, b.to, content)
	}
	if headed && e.Title != old.Title {
		line := d.lines[b.from-1]
		d.lines[b.from-1], old.Title = "# "+e.Title+line[len(trimEnd(line)):], e.Title
	}
	if d.body == 0 {
		d.lines, d.body = slices.Insert(d.lines, 0, "---"+eol, "---"+eol), 2
	}
	d.lines[d.body-1] = trimEnd(d.lines[d.body-1]) + eol
	was := encode(old)
	for i, f := range encode(e) {
		if f.value != was[i].value {
			d.set(f.key, f.value, eol)
		}
	}
	if marked {
		d.lines[0] = bom + d.lines[0]
	}
	return []byte(strings.Join(d.lines, "")), nil
}

// set gives key a value, or with "" removes it. Line numbers stay valid,
// because lines are emptied or lengthened and never moved.
func (d document) set(key, value, eol string) {
	var line, margin string
	if len(d.fields) > 0 {
		top := d.lines[d.fields[0].from]
		margin = top[:indent(top)]
	}
	if value != "" {
		line = margin + key + ": " + value
	}
	for _, f := range d.fields {
		if f.key != key && !slices.Contains(aliases, [2]string{key, f.key}) {
			continue
		}
		for i := f.from; i < f.to; i++ {
			if line += f.comment(d.lines[i]); line != "" {
				line += eol
			}
			d.lines[i], line = line, ""
		}
	}
	if line != "" {
		end := d.lines[d.body-1]
		at := strings.LastIndexByte(trimEnd(end), '\n') + 1
		d.lines[d.body-1] = end[:at] + line + eol + end[at:]
	}
}

// comment returns the comment on one of the field's lines, with the space
// before it: a "#" without which the value reads the same.
func (f field) comment(line string) string {
	line = trimEnd(line)
	if strings.HasPrefix(strings.TrimSpace(line), "#") && !f.verbatim {
		return line
	}
	for i, tries := 1, 0; i < len(line) && tries < 8; i++ {
		if line[i] != '#' || line[i-1] != ' ' && line[i-1] != '\t' {
			continue
		}
		tries++
		tail := line[len(trimEnd(line[:i])):]
		without := field{value: strings.Replace(f.value, tail, "", 1)}
		if f.node() != nil && slices.Equal(f.list(), without.list()) {
			return tail
		}
	}
	return ""
}

// FormatJournal returns the file of a journal item.
func FormatJournal(at time.Time, iteration, content string) []byte {
	// The fraction orders the items of one second.
	head := "---\ntype: journal\ntitle: Journal\ncreated: " + at.Format(time.RFC3339Nano) + "\n"
	if iteration != "" {
		head += "iteration: " + quote(iteration) + "\n"
	}
	return []byte(head + "---\n" + content + "\n")
}
