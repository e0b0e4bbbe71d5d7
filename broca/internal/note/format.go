package note

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle"
)

// Format returns the file of a new entry.
func Format(e boucle.Entry) []byte {
	return formatFile(frontmatterOf(e), e.Content)
}

// FormatJournal returns the file of a journal item.
func FormatJournal(at time.Time, iteration, content string) []byte {
	frontmatter := []keyValue{
		{key: "type", value: "journal"},
		{key: "title", value: "Journal"},
		{key: "created", value: at.Format(time.RFC3339Nano)}, // the fraction orders the items of one second
		{key: "iteration", value: quote(iteration)},
	}
	return formatFile(frontmatter, content)
}

// A keyValue is a line of frontmatter to write. Its value is in YAML, or "" to leave the key out.
type keyValue struct {
	key   string
	value string
}

func formatFile(frontmatter []keyValue, content string) []byte {
	var b strings.Builder
	b.WriteString(delimiter + "\n")
	for _, kv := range frontmatter {
		if kv.value != "" {
			b.WriteString(kv.key + ": " + kv.value + "\n")
		}
	}
	b.WriteString(delimiter + "\n")
	b.WriteString(content + "\n")
	return []byte(b.String())
}

// frontmatterOf returns the same keys in the same order for every entry.
func frontmatterOf(e boucle.Entry) []keyValue {
	ttl := ""
	if e.TTLDays > 0 {
		ttl = strconv.Itoa(e.TTLDays)
	}
	return []keyValue{
		{key: "id", value: quote(e.ID)},
		{key: "title", value: quote(e.Title)},
		{key: "type", value: quote(e.Type)},
		{key: "tags", value: formatList(e.Tags)},
		{key: "confidence", value: strconv.FormatFloat(e.Confidence, 'f', -1, 64)},
		{key: "created", value: formatTime(e.Created, time.RFC3339)},
		{key: "ttl", value: ttl},
		{key: "valid_until", value: formatTime(e.ValidUntil, time.DateOnly)},
		{key: "iteration", value: quote(e.Iteration)},
		{key: "superseded_by", value: quote(e.SupersededBy)},
	}
}

func formatList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// formatTime returns "" for the zero time.
func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(layout)
}

// yamlKeywords are the words that some YAML reader takes for something other than a string.
var yamlKeywords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}

// quote spells s so that any YAML reader finds a string. It never uses double
// quotes, because those of the Rust program are read without escapes.
func quote(s string) string {
	s = Line(s)
	if s == "" {
		return ""
	}
	isKeyword := slices.Contains(yamlKeywords, strings.ToLower(s))
	if isPlain(s) && !isKeyword && !mayBeNumberOrTime(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// mayBeNumberOrTime reports whether YAML could read s, which is not empty, as a
// number, a date or a time. Those never start with a letter, and have no letter
// past F but the ones in "0o17", "0x1F" and "2026-03-04T10:30:00Z".
func mayBeNumberOrTime(s string) bool {
	if s[0] > '9' {
		return false
	}
	isOnlyInWords := func(r rune) bool {
		return unicode.IsLetter(r) && r > 'f' && !strings.ContainsRune("otxz", r)
	}
	return !strings.ContainsFunc(strings.ToLower(s), isOnlyInWords)
}
