package github

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdtext "github.com/yuin/goldmark/text"
)

// zeroWidthSpace keeps GitHub from reading a name after an @, and a person sees no difference.
const zeroWidthSpace = "\u200b"

var (
	// closingKeyword matches a word that closes an issue, and what leads from it to the reference.
	closingKeyword = regexp.MustCompile(`(?i)((?:^|[^a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?))` +
		"([\\s\\pZ:*_~`\\\\<(>]*(?:(?:[\\w.-]+/[\\w.-]+)?\\\\?#\\d|gh\\\\?-\\d|https?://\\S+/(?:issues|pull)/\\d)" +
		`|[*_~:]*\s[\s*_~:]*\[)`)
	// mention matches a name or a team, with the character before it.
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9][\w\\/-]*)`)
	// markup matches the start of HTML, and an entity. Either could spell a mention or a keyword, or hide text.
	markup = regexp.MustCompile(`<[A-Za-z/!?]|&#?\w+;`)
	// hiddenComment matches what an issue's page does not show, also if it is never closed.
	hiddenComment = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)
)

// Defuse makes a model's Markdown safe to post: it closes no issue, mentions nobody but the
// people in mayMention, and holds no HTML. Code stays as it is, but for closing keywords, since a
// pull request's body may become a commit message.
func Defuse(markdown string, mayMention []string) string {
	return untilStable(markdown, func(s string) string {
		return outsideCode(defuseKeywords(s), func(prose string) string {
			return defuseMentions(escapeMarkup(prose), mayMention)
		})
	})
}

// DefusePlain is [Defuse] for a title or a commit message, which is no Markdown.
func DefusePlain(s string) string {
	return untilStable(s, func(s string) string { return defuseMentions(defuseKeywords(s), nil) })
}

// Visible returns Markdown without its HTML comments, which whoever has read it on GitHub has not seen.
func Visible(markdown string) string {
	return outsideCode(markdown, func(prose string) string { return hiddenComment.ReplaceAllString(prose, "") })
}

// untilStable repeats a change, since one escape can alter what counts as code, and matches can overlap.
func untilStable(s string, change func(string) string) string {
	for {
		changed := change(s)
		if changed == s {
			return s
		}
		s = changed
	}
}

// defuseKeywords turns "fixes #7" into "fixes issue #7", which still links to the issue.
func defuseKeywords(s string) string { return closingKeyword.ReplaceAllString(s, "$1 issue$2") }

func defuseMentions(s string, mayMention []string) string {
	return mention.ReplaceAllStringFunc(s, func(match string) string {
		parts := mention.FindStringSubmatch(match)
		if slices.ContainsFunc(mayMention, func(login string) bool { return strings.EqualFold(login, parts[2]) }) {
			return match
		}
		return parts[1] + "@" + zeroWidthSpace + parts[2]
	})
}

func escapeMarkup(s string) string {
	return markup.ReplaceAllStringFunc(s, func(match string) string {
		switch {
		case match[0] == '<':
			return "&lt;" + match[1:]
		case match == "&lt;" || match == "&gt;" || match == "&amp;":
			return match
		}
		return "&amp;" + match[1:]
	})
}

// outsideCode applies change to each stretch of Markdown that GitHub does not show as code.
func outsideCode(markdown string, change func(string) string) string {
	var changed strings.Builder
	done := 0
	for _, code := range codeIn(markdown) {
		if code.Start >= done {
			changed.WriteString(change(markdown[done:code.Start]))
			changed.WriteString(markdown[code.Start:code.Stop])
			done = code.Stop
		}
	}
	return changed.String() + change(markdown[done:])
}

// codeIn returns the content of the code spans and blocks, in order.
func codeIn(markdown string) []mdtext.Segment {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	var code []mdtext.Segment
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		words, isText := node.(*ast.Text)
		switch {
		case !entering:
		case node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock:
			code = append(code, node.Lines().Sliced(0, node.Lines().Len())...)
		case isText && node.Parent().Kind() == ast.KindCodeSpan:
			code = append(code, words.Segment)
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(parser.Parse(mdtext.NewReader([]byte(markdown))), visit) // visit never fails
	slices.SortFunc(code, func(a, b mdtext.Segment) int { return a.Start - b.Start })
	return code
}
