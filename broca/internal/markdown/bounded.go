package markdown

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A boundedLinkParser reads links as the one that it holds does, within those bounds.
type boundedLinkParser struct{ parser.InlineParser }

func (p boundedLinkParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if parent.Lines().Len() > maxParagraphLines {
		return nil
	}
	return p.InlineParser.Parse(parent, shortSightedReader{block}, pc)
}

func (p boundedLinkParser) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// A shortSightedReader shows only the next maxLinkBytes of a line.
type shortSightedReader struct{ text.Reader }

func (r shortSightedReader) PeekLine() ([]byte, text.Segment) {
	line, segment := r.Reader.PeekLine()
	return line[:min(len(line), maxLinkBytes)], segment
}

// boundedDefinitions reads the definitions of links, in a paragraph of up to maxParagraphLines lines.
type boundedDefinitions struct{}

func (boundedDefinitions) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if node.Lines().Len() <= maxParagraphLines {
		parser.LinkReferenceParagraphTransformer.Transform(node, reader, pc)
	}
}
