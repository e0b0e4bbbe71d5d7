package note

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

// The byte order marks with which a file may start.
const (
	utf8Mark    = "\ufeff"
	utf16LEMark = "\xff\xfe"
	utf16BEMark = "\xfe\xff"
)

// aliases has, for a key that is written, the other key under which its value is read.
var aliases = map[string]string{
	"tags":        "tag",
	"ttl":         "ttl_days",
	"valid_until": "expires",
}

// Edit changes a file that reads as old so that it reads as e. It rewrites
// only the lines of the values that differ.
func Edit(data []byte, old, e boucle.Entry) ([]byte, error) {
	src, hasMark := strings.CutPrefix(editableText(data), utf8Mark)
	d, err := parseDocument(src)
	if err != nil {
		return nil, err
	}
	ed := editor{document: d, lineEnd: lineEndOf(d.lines)}

	// From here on, old stands for what the frontmatter needs no change to say.
	b := d.body()
	titleIsHeading := b.start > d.bodyStart
	if e.Content != old.Content {
		if !titleIsHeading && !d.hasTitleKey() && len(b.links) == 0 {
			// This adds a title key, which keeps the new text's own heading in the text.
			old.Title = ""
		}
		ed.setContent(b, e.Content)
	}
	if titleIsHeading && e.Title != old.Title {
		ed.setHeading(b.start-1, e.Title)
		old.Title = e.Title
	}
	ed.updateFrontmatter(frontmatterOf(old), frontmatterOf(e))

	edited := strings.Join(ed.lines, "")
	if hasMark {
		edited = utf8Mark + edited
	}
	return []byte(edited), nil
}

// editableText returns a file's bytes as they are, if it can. UTF-16, and lines
// that end in a bare carriage return, have to be decoded to be edited.
func editableText(data []byte) string {
	src := string(data)
	isUTF16 := strings.HasPrefix(src, utf16LEMark) || strings.HasPrefix(src, utf16BEMark)
	hasBareReturn := strings.Count(src, "\r") > strings.Count(src, "\r\n")
	if isUTF16 || hasBareReturn {
		return textfile.Decode(data)
	}
	return src
}

// lineEndOf returns the line end that a file uses, going by its first line.
func lineEndOf(lines []string) string {
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// An editor changes the lines of a document, in memory. The fields' line numbers
// stay valid, because the lines of the frontmatter are emptied or lengthened and
// never moved. An element of lines may thus hold several lines, or none.
type editor struct {
	document
	lineEnd string
}

// setContent replaces the lines of b. A blank line keeps the new content apart
// from a heading before it and from links after it.
func (ed *editor) setContent(b body, content string) {
	if b.start > ed.bodyStart {
		heading := b.start - 1
		ed.lines[heading] = trimEnd(ed.lines[heading]) + ed.lineEnd + ed.lineEnd
	}
	content = strings.ReplaceAll(content+"\n", "\n", ed.lineEnd)
	if len(b.links) > 0 {
		content += ed.lineEnd
	}
	ed.lines = slices.Replace(ed.lines, b.start, b.end, content)
}

// setHeading replaces the heading on line i, and keeps the white space after it.
func (ed *editor) setHeading(i int, title string) {
	line := ed.lines[i]
	ending := line[len(trimEnd(line)):]
	ed.lines[i] = "# " + title + ending
}

// updateFrontmatter writes the values that differ between two results of
// frontmatterOf. A document without frontmatter gets one.
func (ed *editor) updateFrontmatter(before, after []keyValue) {
	if ed.bodyStart == 0 {
		empty := []string{delimiter + ed.lineEnd, delimiter + ed.lineEnd}
		ed.lines = slices.Insert(ed.lines, 0, empty...)
		ed.bodyStart = len(empty)
	}
	// The closing delimiter may have been the file's last line, without a line end.
	closing := ed.bodyStart - 1
	ed.lines[closing] = trimEnd(ed.lines[closing]) + ed.lineEnd

	for i, kv := range after {
		if kv.value != before[i].value {
			ed.set(kv.key, kv.value)
		}
	}
}

// set gives key a value, or with "" removes it. The new line takes the place of
// the first field with that key or its alias, and any others are removed.
func (ed *editor) set(key, value string) {
	unwritten := ""
	if value != "" {
		unwritten = ed.margin() + key + ": " + value
	}
	for _, f := range ed.fields {
		if f.key == key || f.key == aliases[key] {
			ed.replaceField(f, unwritten)
			unwritten = ""
		}
	}
	if unwritten != "" {
		ed.appendToFrontmatter(unwritten)
	}
}

// replaceField puts line, which may be "", in the place of f. The comments on the field's lines stay.
func (ed *editor) replaceField(f field, line string) {
	for i := f.start; i < f.end; i++ {
		line += f.commentOn(ed.lines[i])
		if line != "" {
			line += ed.lineEnd
		}
		ed.lines[i] = line
		line = ""
	}
}

// appendToFrontmatter puts line just before the closing delimiter, in the same
// element of lines, and so after the lines that were appended earlier.
func (ed *editor) appendToFrontmatter(line string) {
	closing := ed.lines[ed.bodyStart-1]
	delimiterStart := strings.LastIndexByte(trimEnd(closing), '\n') + 1
	ed.lines[ed.bodyStart-1] = closing[:delimiterStart] + line + ed.lineEnd + closing[delimiterStart:]
}

// maxCommentTries bounds how often commentOn parses a value that is full of "#".
const maxCommentTries = 8

// commentOn returns the comment on one of the field's lines, with the space
// before it. A comment starts at a "#" without which the value reads the same.
func (f field) commentOn(line string) string {
	line = trimEnd(line)
	if isComment(line) && !f.verbatim {
		return line
	}
	tries := 0
	for i := 1; i < len(line) && tries < maxCommentTries; i++ {
		followsSpace := line[i-1] == ' ' || line[i-1] == '\t'
		if line[i] != '#' || !followsSpace {
			continue
		}
		tries++
		comment := line[len(trimEnd(line[:i])):]
		without := field{value: strings.Replace(f.value, comment, "", 1)}
		if f.node() != nil && slices.Equal(f.list(), without.list()) {
			return comment
		}
	}
	return ""
}
