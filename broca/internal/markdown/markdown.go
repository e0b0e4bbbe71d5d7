// Package markdown finds the passages, sections, tags and links in a note's text.
package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// blockParser leaves the text inside a block alone, which makes it quick.
var blockParser = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

// The parser's time grows with the square of each of these, so that one odd note could hold up every search.
const (
	// maxNesting bounds the marks of quotations and lists that start a line.
	maxNesting = 100
	// maxLinkBytes bounds how far the end of a link is looked for.
	maxLinkBytes = 2000
	// maxParagraphLines bounds a paragraph in which Markdown links are read.
	maxParagraphLines = 5000
)

// parse returns the tree of content, and the bytes that it points into.
func parse(p parser.Parser, content string) (ast.Node, []byte) {
	source := []byte(content)
	start := 0
	for line := range strings.Lines(content) {
		marks := len(line) - len(strings.TrimLeft(line, " \t>-+*0123456789.)"))
		if marks > maxNesting {
			source[start+maxNesting] = 'x' // the rest of the line is then text
		}
		start += len(line)
	}
	return p.Parse(text.NewReader(source)), source
}

// lineStart returns where the line that holds offset starts.
func lineStart(content string, offset int) int {
	return strings.LastIndexByte(content[:min(offset, len(content))], '\n') + 1
}
