package note

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// The lines around the frontmatter.
const (
	delimiter = "---"
	// yamlEnd may close the frontmatter in place of a delimiter.
	yamlEnd = "..."
)

// A document is a file cut into lines, with the places of its frontmatter's fields.
type document struct {
	lines  []string // each with its line end
	fields []field
	// bodyStart is the first line after the frontmatter, or 0 if there is none.
	bodyStart int
}

// parseDocument finds the frontmatter in src, and the fields in that.
func parseDocument(src string) (document, error) {
	lines := slices.Collect(strings.Lines(src))
	withoutFrontmatter := document{lines: lines}
	opening := slices.IndexFunc(lines, func(line string) bool { return trimEnd(line) != "" })
	if opening < 0 || trimEnd(lines[opening]) != delimiter {
		return withoutFrontmatter, nil
	}

	d := document{lines: lines}
	// Text before any key shows that the delimiter is a Markdown rule.
	isProse := false
	for i := opening + 1; i < len(lines); i++ {
		line := trimEnd(lines[i])
		key, isKey := keyOf(line)
		switch {
		case line == delimiter || line == yamlEnd:
			if isProse {
				return withoutFrontmatter, nil
			}
			d.bodyStart = i + 1
			d.readValues()
			return d, nil
		case strings.HasPrefix(line, "<<<<<<< "):
			return document{}, errors.New("the frontmatter has a git conflict: resolve it")
		case line == "" || (isComment(line) && !d.continuesBlockScalar(line)):
			continue
		case isKey && d.isTopLevel(line):
			f := d.fieldAt(i, key)
			d.fields = append(d.fields, f)
			i = f.end - 1 // the field may take several lines
		case len(d.fields) == 0:
			isProse = true
		default:
			// The line continues the last field.
			d.fields[len(d.fields)-1].end = i + 1
		}
	}
	if isProse || len(d.fields) == 0 {
		return withoutFrontmatter, nil
	}
	return document{}, errors.New(`the frontmatter never ends: add a line "---" after it`)
}

// keyOf returns the key that line starts with, in the form of field.key.
func keyOf(line string) (string, bool) {
	key, _, hasColon := strings.Cut(line, ":")
	key = strings.Trim(key, " \t\"'")
	if !hasColon || key == "" {
		return "", false
	}
	isListItem := key[0] == '-' || key[0] == '['
	if isListItem {
		return "", false
	}
	return strings.Map(normalizeKeyRune, key), true
}

func normalizeKeyRune(r rune) rune {
	if r == '-' || r == ' ' {
		return '_'
	}
	return unicode.ToLower(r)
}

// isTopLevel reports whether line is indented no further than the first field.
func (d document) isTopLevel(line string) bool {
	return len(d.fields) == 0 || len(indentOf(line)) <= len(d.margin())
}

// margin returns the indentation of the first field.
func (d document) margin() string {
	if len(d.fields) == 0 {
		return ""
	}
	return indentOf(d.lines[d.fields[0].start])
}

// continuesBlockScalar reports whether line is text under a "|" or ">" of the last field.
func (d document) continuesBlockScalar(line string) bool {
	if len(d.fields) == 0 || indentOf(line) == "" {
		return false
	}
	last := d.fields[len(d.fields)-1]
	_, value, _ := strings.Cut(d.lines[last.start], ":")
	value = strings.TrimSpace(value)
	return strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">")
}

// fieldAt returns the field whose key is on line i, as yet without its value.
func (d document) fieldAt(i int, key string) field {
	if end, ok := d.verbatimTitleEnd(i); ok {
		return field{key: key, start: i, end: end, verbatim: true}
	}
	return field{key: key, start: i, end: i + 1}
}

// verbatimTitleEnd reports whether line i starts a title that the Rust program
// wrote, and returns the line after it. That title may hold anything, but always
// sits between "type" and a "created" in the program's own spelling.
func (d document) verbatimTitleEnd(i int) (int, bool) {
	followsType := len(d.fields) == 1 && d.fields[0].key == "type"
	if !followsType || !strings.HasPrefix(d.lines[i], `title: "`) {
		return 0, false
	}
	for end := i + 1; end < len(d.lines); end++ {
		created, ok := strings.CutPrefix(trimEnd(d.lines[end]), "created: ")
		if !ok {
			continue
		}
		quoteIsClosed := strings.HasSuffix(trimEnd(d.lines[end-1]), `"`)
		return end, quoteIsClosed && looksLikeFileStamp(created)
	}
	return 0, false
}

func looksLikeFileStamp(s string) bool {
	const dash = len("20060102")
	return len(s) == len(FileStamp) && s[dash] == '-'
}

// readValues gives each field its value, once its lines are known.
func (d *document) readValues() {
	for i := range d.fields {
		f := &d.fields[i]
		_, value, _ := strings.Cut(strings.Join(d.lines[f.start:f.end], ""), ":")
		f.value = trimEnd(value)
	}
}

// find returns the field for the first of keys that has a value, or the zero
// field. If a key is given twice, the last counts.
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

func (d document) hasTitleKey() bool {
	return d.find("title").text() != ""
}
