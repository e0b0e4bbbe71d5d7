package note

import (
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"
)

// A field is one top-level key of the frontmatter. Fields are decoded one at a
// time, so that an invalid one spoils no other, and edited as lines, so that
// everything else stays as it was typed.
type field struct {
	key      string // in lower case, with "_" for "-" and " "
	value    string // all that follows the colon
	start    int    // its first line
	end      int    // the line after its last
	verbatim bool   // it is a title that the Rust program quoted without escaping
}

// node decodes the value, and returns nil if it is not valid YAML.
func (f field) node() *yaml.Node {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte("k: "+f.value+"\n"), &doc); err != nil {
		return nil
	}
	if len(doc.Content) != 1 {
		return nil
	}
	keyAndValue := doc.Content[0].Content
	if len(keyAndValue) != 2 {
		return nil
	}
	return keyAndValue[1]
}

// isText reports whether n is a scalar from which YAML took no "&anchor" or
// "!tag". In a note, those are meant as part of the text.
func isText(n *yaml.Node) bool {
	return n != nil && n.Kind == yaml.ScalarNode && n.Anchor == "" && n.Style&yaml.TaggedStyle == 0
}

// text returns the value as YAML reads it or, failing that, as it was typed.
func (f field) text() string {
	typed := strings.TrimSpace(f.value)
	// Most values need no parser. A colon passes as a digit would, since where
	// YAML minds a colon, the text is meant as typed.
	if isPlain(strings.ReplaceAll(typed, ":", "0")) && typed != "null" {
		return typed
	}
	if f.verbatim {
		return unquote(typed)
	}
	// Broca writes any other value on one line in single quotes, which need no parser either.
	if inner := unquote(typed); inner != typed && typed[0] == '\'' && inner == Line(inner) {
		if !strings.Contains(strings.ReplaceAll(inner, "''", ""), "'") {
			return strings.TrimSpace(strings.ReplaceAll(inner, "''", "'"))
		}
	}
	n := f.node()
	if !isText(n) {
		return unquote(typed)
	}
	if n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// isPlain reports whether s holds nothing that has a meaning in YAML.
func isPlain(s string) bool {
	for i, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			continue
		}
		if i == 0 || !strings.ContainsRune(" -_./", r) {
			return false
		}
	}
	return true
}

// unquote drops a pair of quotes around s, and leaves what is between them as it is.
func unquote(s string) string {
	if len(s) < 2 {
		return s
	}
	last := len(s) - 1
	startsWithQuote := s[0] == '"' || s[0] == '\''
	if startsWithQuote && s[last] == s[0] {
		return s[1:last]
	}
	return s
}

// time returns the value as a time, which is zero if there is no value.
func (f field) time() (time.Time, error) {
	value := f.text()
	if value == "" {
		return time.Time{}, nil
	}
	return ParseTime(value)
}

// list returns the value as a list of words, however that was written.
func (f field) list() []string {
	typed := strings.TrimSpace(f.value)
	if typed == "" || typed == "[]" {
		return Words(nil)
	}
	if items, ok := f.yamlList(); ok {
		return Words(items)
	}
	return Words(splitTypedList(typed))
}

// yamlList reads a YAML sequence, or a scalar with commas. It reports false if
// YAML cannot read the value, or would lose a part of it.
func (f field) yamlList() ([]string, bool) {
	n := f.node()
	if isText(n) && n.Value != "" {
		return strings.Split(f.text(), ","), true
	}
	if n == nil || n.Kind != yaml.SequenceNode || hasStrayBracket(strings.TrimSpace(f.value)) {
		return nil, false
	}
	var items []string
	for _, item := range n.Content {
		// YAML reads the item "- #tag" as nothing but a comment.
		isMissing := item.Value == "" && item.Style == 0
		if !isText(item) || isMissing {
			return nil, false
		}
		items = append(items, item.Value)
	}
	return items, true
}

// hasStrayBracket spots a list such as "[a], b]", in which YAML stops at the first "]".
func hasStrayBracket(typed string) bool {
	if !strings.HasPrefix(typed, "[") || strings.ContainsAny(typed, `'"`) {
		return false
	}
	return strings.Count(typed, "]") > strings.Count(typed, "[")
}

// splitTypedList makes what it can of a list that YAML does not read.
func splitTypedList(typed string) []string {
	isQuotedList := len(typed) >= len(`[""]`) && strings.HasPrefix(typed, `["`) && strings.HasSuffix(typed, `"]`)
	switch {
	case isQuotedList: // ["a "b"", "c"], quoted without escaping
		inside := typed[len(`["`) : len(typed)-len(`"]`)]
		return strings.Split(inside, `", "`)
	case strings.HasPrefix(typed, "- "): // an item on each line
		var items []string
		for line := range strings.Lines(typed) {
			item := strings.TrimLeft(trimEnd(line), " \t-")
			items = append(items, unquote(item))
		}
		return items
	case strings.HasPrefix(typed, "# "): // only a comment
		return nil
	case strings.HasPrefix(typed, "#"): // #a #b
		return strings.Fields(strings.ReplaceAll(typed, ",", " "))
	default: // [a, b], with or without the brackets
		inside := strings.TrimSuffix(strings.TrimPrefix(typed, "["), "]")
		return strings.Split(inside, ",")
	}
}
