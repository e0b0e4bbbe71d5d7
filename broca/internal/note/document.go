package note

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// A field is one top-level key of the frontmatter. Fields are decoded one at a
// time, so that an invalid one spoils no other, and edited as lines, so that
// everything else stays as it was typed.
type field struct {
	key      string // in lower case, with "_" for "-" and " "
	value    string // all that follows the colon
	from, to int    // its lines
	verbatim bool   // a title that the Rust program quoted without escaping
}

// A document is a file cut into lines, each with its line end.
type document struct {
	lines  []string
	fields []field
	body   int // the first line after the frontmatter, or 0 if there is none
}

const bom = "\ufeff"

func trimEnd(line string) string { return strings.TrimRight(line, " \t\r\n") }

func split(src string) (document, error) {
	d := document{lines: slices.Collect(strings.Lines(src))}
	open := slices.IndexFunc(d.lines, func(l string) bool { return trimEnd(l) != "" })
	if open < 0 || trimEnd(d.lines[open]) != "---" {
		return d, nil
	}
	prose := false
	for i := open + 1; i < len(d.lines); i++ {
		line := trimEnd(d.lines[i])
		key, isKey := keyOf(line)
		switch {
		case line == "---" || line == "...":
			if prose {
				return document{lines: d.lines}, nil // text between two rules
			}
			d.body = i + 1
			for j := range d.fields {
				f := &d.fields[j]
				_, value, _ := strings.Cut(strings.Join(d.lines[f.from:f.to], ""), ":")
				f.value = trimEnd(value)
			}
			return d, nil
		case strings.HasPrefix(line, "<<<<<<< "):
			return d, errors.New("the frontmatter has a git conflict: resolve it")
		case line == "" || strings.HasPrefix(strings.TrimSpace(line), "#") && !d.inBlockText(line):
		case isKey && (len(d.fields) == 0 || indent(line) <= indent(d.lines[d.fields[0].from])):
			f := field{key: key, from: i, to: i + 1}
			if end := d.verbatimEnd(i); end > 0 {
				f.to, f.verbatim, i = end, true, end-1
			}
			d.fields = append(d.fields, f)
		case len(d.fields) == 0:
			prose = true
		default:
			d.fields[len(d.fields)-1].to = i + 1
		}
	}
	if len(d.fields) > 0 && !prose {
		return d, errors.New(`the frontmatter never ends: add a line "---" after it`)
	}
	return document{lines: d.lines}, nil
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// inBlockText reports whether line continues a "|" or ">" scalar.
func (d document) inBlockText(line string) bool {
	if len(d.fields) == 0 || indent(line) == 0 {
		return false
	}
	_, value, _ := strings.Cut(d.lines[d.fields[len(d.fields)-1].from], ":")
	value = strings.TrimSpace(value)
	return strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">")
}

func keyOf(line string) (string, bool) {
	key, _, ok := strings.Cut(line, ":")
	key = strings.Trim(key, " \t\"'")
	if !ok || key == "" || key[0] == '-' || key[0] == '[' {
		return "", false
	}
	return strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return '_'
		}
		return unicode.ToLower(r)
	}, key), true
}

// verbatimEnd returns the line after a title of the Rust program's that starts
// at line i, or 0. That title may hold anything, but always sits between
// "type" and a "created" in the program's own spelling.
func (d document) verbatimEnd(i int) int {
	if len(d.fields) != 1 || d.fields[0].key != "type" || !strings.HasPrefix(d.lines[i], `title: "`) {
		return 0
	}
	for j := i + 1; j < len(d.lines); j++ {
		stamp, ok := strings.CutPrefix(trimEnd(d.lines[j]), "created: ")
		if ok && strings.HasSuffix(trimEnd(d.lines[j-1]), `"`) && len(stamp) == len(FileStamp) && stamp[8] == '-' {
			return j
		}
		if ok {
			break
		}
	}
	return 0
}

// find returns the last field with the first of keys that has a value.
func (d document) find(keys ...string) field {
	for _, key := range keys {
		for _, f := range slices.Backward(d.fields) {
			if f.key == key && f.value != "" {
				return f
			}
		}
	}
	return field{}
}

// node decodes the value, and returns nil if it is not valid YAML.
func (f field) node() *yaml.Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte("k: "+f.value+"\n"), &doc) != nil || len(doc.Content) != 1 || len(doc.Content[0].Content) != 2 {
		return nil
	}
	return doc.Content[0].Content[1]
}

func isText(n *yaml.Node) bool {
	return n != nil && n.Kind == yaml.ScalarNode && n.Anchor == "" && n.Style&yaml.TaggedStyle == 0
}

// text returns the value as YAML reads it or, failing that, as it was typed.
func (f field) text() string {
	raw := strings.TrimSpace(f.value)
	if plain(strings.ReplaceAll(raw, ":", "0")) && raw != "null" { // where YAML minds a colon, the text is meant as typed
		return raw
	}
	if n := f.node(); !f.verbatim && isText(n) {
		if n.Tag == "!!null" {
			return ""
		}
		return strings.TrimSpace(n.Value)
	}
	return unquote(raw)
}

// plain reports whether s holds nothing that has a meaning in YAML.
func plain(s string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune(" -_./", r)) {
			return false
		}
	}
	return true
}

func unquote(s string) string {
	if n := len(s); n >= 2 && s[0] == s[n-1] && (s[0] == '"' || s[0] == '\'') {
		return s[1 : n-1]
	}
	return s
}

// list returns the value as a list of words, however that was written.
func (f field) list() []string {
	if strings.TrimSpace(f.value) == "[]" {
		return Words(nil)
	}
	items, ok := f.yamlList()
	if !ok {
		items = typedList(strings.TrimSpace(f.value))
	}
	return Words(items)
}

func (f field) yamlList() (items []string, ok bool) {
	raw := strings.TrimSpace(f.value)
	if raw == "" {
		return nil, true
	}
	n := f.node()
	if isText(n) && n.Value != "" {
		return strings.Split(f.text(), ","), true
	}
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil, false
	}
	for _, item := range n.Content {
		if !isText(item) || item.Value == "" && item.Style == 0 {
			return nil, false
		}
		items = append(items, item.Value)
	}
	// YAML stops at the first "]" of "[a], b]".
	return items, raw[0] != '[' || strings.Count(raw, "]") <= strings.Count(raw, "[") || strings.ContainsAny(raw, `'"`)
}

func typedList(raw string) (items []string) {
	switch {
	case len(raw) >= 4 && strings.HasPrefix(raw, `["`) && strings.HasSuffix(raw, `"]`):
		return strings.Split(raw[2:len(raw)-2], `", "`)
	case strings.HasPrefix(raw, "- "):
		for line := range strings.Lines(raw) {
			items = append(items, unquote(strings.TrimLeft(trimEnd(line), " \t-")))
		}
		return items
	case strings.HasPrefix(raw, "# "): // only a comment
		return nil
	case strings.HasPrefix(raw, "#"):
		return strings.Fields(strings.ReplaceAll(raw, ",", " "))
	}
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(raw, "["), "]"), ",")
}

// Line returns s as one line that YAML can hold without escapes.
func Line(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(s, "\ufffd"), func(r rune) bool {
		return r == ' ' || unicode.IsControl(r) || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
	}), " ")
}

// Words returns items as single lines, without blanks and repeats.
func Words(items []string) []string {
	words, seen := []string{}, map[string]bool{"": true}
	for _, item := range items {
		if item = strings.TrimSpace(Line(item)); !seen[item] {
			words, seen[item] = append(words, item), true
		}
	}
	return words
}
