package github

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func unchanged(s string) string { return s }

// changeSpans applies inside to the spans of Markdown that spansOf finds in its nodes, and outside to the rest.
func changeSpans(markdown string, spansOf func(ast.Node) []text.Segment, inside, outside func(string) string) string {
	var spans []text.Segment
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			spans = append(spans, spansOf(node)...)
		}
		return ast.WalkContinue, nil
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	_ = ast.Walk(parser.Parse(text.NewReader([]byte(markdown))), visit) // visit never fails
	slices.SortFunc(spans, func(a, b text.Segment) int { return a.Start - b.Start })

	var changed strings.Builder
	done := 0
	for _, span := range spans {
		if span.Start >= done {
			changed.WriteString(outside(markdown[done:span.Start]))
			changed.WriteString(inside(markdown[span.Start:span.Stop]))
			done = span.Stop
		}
	}
	return changed.String() + outside(markdown[done:])
}

// codeOf returns the content of a code span or block.
func codeOf(node ast.Node) []text.Segment {
	if node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock {
		return node.Lines().Sliced(0, node.Lines().Len())
	}
	if words, isText := node.(*ast.Text); isText && node.Parent().Kind() == ast.KindCodeSpan {
		return []text.Segment{words.Segment}
	}
	return nil
}

// htmlOf returns a piece of HTML as one span.
func htmlOf(node ast.Node) []text.Segment {
	var lines []text.Segment
	switch node := node.(type) {
	case *ast.RawHTML:
		lines = node.Segments.Sliced(0, node.Segments.Len())
	case *ast.HTMLBlock:
		lines = slices.Clone(node.Lines().Sliced(0, node.Lines().Len()))
		if node.HasClosure() {
			lines = append(lines, node.ClosureLine)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []text.Segment{text.NewSegment(lines[0].Start, lines[len(lines)-1].Stop)}
}
