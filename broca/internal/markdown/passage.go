package markdown

import (
	"strings"
	"unicode/utf8"
)

// Lengths of passages, in bytes.
const (
	usualPassage = 1000
	// MaxPassage is the most that a passage holds.
	MaxPassage = 1300
	// minPassage keeps a cut from leaving a scrap on either side.
	minPassage = 300
)

// A Passage is a part of a note that can be read alone.
type Passage struct {
	// Heading is the Path of the section that it is in.
	Heading string
	// Start and End are offsets in the content.
	Start, End int
}

// Passages divides content at its headings, and long sections between their
// paragraphs. There is always at least one, and only spaces lie between them.
func Passages(content string) []Passage {
	if len(content) <= MaxPassage && !mayHaveHeading(content) {
		return []Passage{{End: len(content)}}
	}
	var passages []Passage
	sections := Sections(content)
	start := 0
	for i, section := range sections {
		isBareHeading := len(section.blocks) == 0 && section.End-start < minPassage
		if isBareHeading && i+1 < len(sections) {
			continue // it goes with the next section's text
		}
		for start < section.End {
			end := endOfPassage(content, start, section)
			if text := strings.TrimRight(content[start:end], " \t\n"); text != "" {
				passages = append(passages, Passage{Heading: section.Path, Start: start, End: start + len(text)})
			}
			start = end
		}
	}
	if len(passages) == 0 {
		return []Passage{{}}
	}
	return passages
}

// mayHaveHeading spares most short notes the parser.
func mayHaveHeading(content string) bool {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || (line != "" && strings.Trim(line, "=-") == "") {
			return true
		}
	}
	return false
}

// endOfPassage returns where to end a passage of section that begins at start.
// It prefers the end of a block, then that of a line, a sentence and a word.
func endOfPassage(content string, start int, section Section) int {
	if section.End-start <= MaxPassage {
		return section.End
	}
	earliest := start + minPassage
	latest := min(start+MaxPassage, section.End-minPassage)
	ideal := min(start+usualPassage, latest)
	if block, ok := section.blockNearest(ideal); ok && block >= earliest && block <= latest {
		return block
	}
	for _, ending := range []string{"\n\n", "\n", ". ", "。", " "} {
		if i := strings.LastIndex(content[earliest:ideal], ending); i >= 0 {
			return earliest + i + len(ending)
		}
	}
	for !utf8.RuneStart(content[ideal]) && ideal > earliest {
		ideal--
	}
	return ideal
}
