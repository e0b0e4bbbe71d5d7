package note

import "strings"

// A body says which lines of a document are the entry's content. In a document
// without a title key, a leading heading and the bash program's trailing links are not.
type body struct {
	start   int    // the first line of the content
	end     int    // the line after its last
	heading string // the first top-level heading, wherever it is
	links   []Link // the last comes first
}

func (d document) body() body {
	b := body{start: d.bodyStart, end: len(d.lines)}
	if !d.hasTitleKey() {
		b.cutHeading(d.lines)
		b.cutLinks(d.lines)
	}
	return b
}

// cutHeading finds the first heading outside a code block. It takes that out of
// the content if only blank lines come before it.
func (b *body) cutHeading(lines []string) {
	isLeading := true
	inCodeBlock := false
	for i := b.start; i < b.end && b.heading == ""; i++ {
		line := trimEnd(lines[i])
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCodeBlock = !inCodeBlock
		}
		heading, isHeading := strings.CutPrefix(line, "# ")
		if isHeading && !inCodeBlock {
			b.heading = strings.TrimSpace(heading)
			if isLeading {
				b.start = i + 1
			}
		}
		if line != "" {
			isLeading = false
		}
	}
}

// cutLinks takes the links at the end out of the content.
func (b *body) cutLinks(lines []string) {
	for i := b.end - 1; i >= b.start; i-- {
		line := trimEnd(lines[i])
		if line == "" {
			continue
		}
		link, ok := parseLink(line)
		if !ok {
			return
		}
		b.links = append(b.links, link)
		b.end = i
	}
}

// parseLink reads a line such as "_related: other.md_".
func parseLink(line string) (Link, bool) {
	label, target, _ := strings.Cut(line, ": ")
	linkType, isItalic := strings.CutPrefix(label, "_")
	if !isItalic || linkType == "" || strings.Contains(linkType, " ") {
		return Link{}, false
	}
	if !strings.HasSuffix(target, ".md_") {
		return Link{}, false
	}
	return Link{Type: linkType, Target: strings.TrimSuffix(target, "_")}, true
}

// firstLineWithText returns the line at which the content starts, once it is trimmed.
func (b body) firstLineWithText(lines []string) int {
	first := b.start
	for first < b.end && trimEnd(lines[first]) == "" {
		first++
	}
	return first
}
