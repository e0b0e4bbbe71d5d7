package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/boucle-go/boucle/internal/text"
)

// HeadingSeparator stands between a heading and one below it.
const HeadingSeparator = " > "

const maxHeadingBytes = 150

// A Section is a heading with the text that follows it, up to the next heading.
type Section struct {
	// Title is the heading's text. It is empty before the first heading.
	Title string
	// Path is Title, after the titles of the headings above it.
	Path string
	// Level is 1 for "#", and 0 before the first heading.
	Level int
	// Start and End are offsets in the content.
	Start, End int

	blocks []int // where each block starts, but for the heading
}

// Sections divides content at its headings. A "#" in a block of code is none.
func Sections(content string) []Section {
	document, source := parse(blockParser, content)
	sections := []Section{{End: len(content)}}
	var above []Section
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		last := &sections[len(sections)-1]
		start := max(lineStart(content, max(block.Pos(), 0)), last.Start)
		heading, isHeading := block.(*ast.Heading)
		if !isHeading {
			last.blocks = append(last.blocks, start)
			continue
		}
		last.End = start

		title := text.Line(string(heading.Lines().Value(source)), maxHeadingBytes)
		section := Section{Title: title, Path: title, Level: heading.Level, Start: start, End: len(content)}
		for len(above) > 0 && above[len(above)-1].Level >= section.Level {
			above = above[:len(above)-1]
		}
		if len(above) > 0 {
			section.Path = above[len(above)-1].Path + HeadingSeparator + title
		}
		above = append(above, section)
		sections = append(sections, section)
	}
	if len(sections) > 1 && strings.TrimSpace(content[:sections[0].End]) == "" {
		return sections[1:]
	}
	return sections
}

// blockNearest returns the start of the block that starts nearest to offset, if s has any.
func (s Section) blockNearest(offset int) (int, bool) {
	if len(s.blocks) == 0 {
		return 0, false
	}
	next, _ := slices.BinarySearch(s.blocks, offset)
	before := s.blocks[max(next-1, 0)]
	after := s.blocks[min(next, len(s.blocks)-1)]
	if offset-before < after-offset {
		return before, true
	}
	return after, true
}
