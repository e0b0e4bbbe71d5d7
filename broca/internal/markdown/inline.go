package markdown

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// inlineParser also reads links, and the code and HTML in which there are none.
var inlineParser = parser.NewParser(
	parser.WithBlockParsers(parser.DefaultBlockParsers()...),
	parser.WithParagraphTransformers(util.Prioritized(boundedDefinitions{}, 1)),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(boundedLinkParser{parser.NewLinkParser()}, 2),
		util.Prioritized(parser.NewRawHTMLParser(), 3),
	),
)

// The patterns are compiled on first use, since most searches need neither.
var (
	tagPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|\s)#([\pL\pN_][\pL\pM\pN_/-]*)`)
	})
	wikilinkPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[\[([^\s\[\]][^\n\[\]]*)\]\]`)
	})
)

// inlines is what the inline parser found in some content.
type inlines struct {
	// isProse says of each byte that it is text, and no code, HTML or address.
	isProse      []bool
	destinations []string
}

func parseInlines(content string) inlines {
	found := inlines{isProse: make([]bool, len(content))}
	document, _ := parse(inlineParser, content)
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Link:
			found.destinations = append(found.destinations, string(node.Destination))
		case *ast.Text:
			for i := node.Segment.Start; i < min(node.Segment.Stop, len(content)); i++ {
				found.isProse[i] = true
			}
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(document, visit) // visit never fails
	return found
}

// Tags returns the words that content marks with a "#", outside code. As in
// Obsidian, a number such as #12 is no tag.
func Tags(content string) []string {
	if !mayHaveTag(content) {
		return nil
	}
	found := parseInlines(content)
	var tags []string
	for _, match := range tagPattern().FindAllStringSubmatchIndex(content, -1) {
		start := match[2]
		tag := strings.TrimRight(content[start:match[3]], "/-")
		if found.isProse[start] && strings.ContainsFunc(tag, unicode.IsLetter) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// mayHaveTag spares most notes the parser.
func mayHaveTag(content string) bool {
	for from := 0; ; {
		i := strings.IndexByte(content[from:], '#')
		if i < 0 {
			return false
		}
		at := from + i
		from = at + 1
		startsWord := at == 0 || content[at-1] <= ' '
		if startsWord && from < len(content) && content[from] >= '0' {
			return true
		}
	}
}

// A Link leads to another file.
type Link struct {
	// Target has no "#part". That of a Markdown link is a path, with its escapes undone.
	Target string
	// IsWikilink says that it was written as [[Target]].
	IsWikilink bool
}

// Links returns the wikilinks and the Markdown links to files that content has outside code.
func Links(content string) []Link {
	if !strings.Contains(content, "[") {
		return nil
	}
	found := parseInlines(content)
	var links []Link
	for _, match := range wikilinkPattern().FindAllStringSubmatchIndex(content, -1) {
		if found.isProse[match[2]] {
			links = append(links, Wikilinks(content[match[0]:match[1]])...)
		}
	}
	for _, destination := range found.destinations {
		if path := pathOf(destination); path != "" {
			links = append(links, Link{Target: path})
		}
	}
	return links
}

// Wikilinks returns the wikilinks in plain text, such as a property's value.
func Wikilinks(s string) []Link {
	var links []Link
	for _, match := range wikilinkPattern().FindAllStringSubmatch(s, -1) {
		target, _, _ := strings.Cut(match[1], "|")
		target, _, _ = strings.Cut(target, "#")
		target = strings.TrimSpace(strings.TrimSuffix(target, `\`)) // in a table, the "|" is escaped
		if target != "" {
			links = append(links, Link{Target: target, IsWikilink: true})
		}
	}
	return links
}

// pathOf returns the file that a link's destination names, or "" for one on the web.
func pathOf(destination string) string {
	destination = string(util.UnescapePunctuations([]byte(destination)))
	address, err := url.Parse(destination)
	if err != nil {
		path, _, _ := strings.Cut(destination, "#") // people leave a "%" as it is
		return path
	}
	if address.Scheme != "" || address.Host != "" {
		return ""
	}
	return address.Path
}
