package github

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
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
		return changeSpans(defuseKeywords(s), codeOf, unchanged, func(prose string) string {
			return defuseMentions(escapeMarkup(prose), mayMention)
		})
	})
}

// DefusePlain is [Defuse] for a title or a commit message, which is no Markdown.
func DefusePlain(s string) string {
	return untilStable(s, func(s string) string { return defuseMentions(defuseKeywords(s), nil) })
}

// DefuseCommitMessage has the commits of an iteration's work close and mention nothing, which they
// could once they reach the default branch. Call it at [boucle.StagePostLLM].
func DefuseCommitMessage(it *boucle.Iteration) {
	words := cmp.Or(it.CommitMessage, it.Snapshot().Answer)
	if defused := DefusePlain(words); defused != words {
		it.CommitMessage = defused
	}
}

// Visible returns Markdown without its HTML comments, which whoever has read it on GitHub has not seen.
func Visible(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	withoutComments := func(html string) string { return hiddenComment.ReplaceAllString(html, "") }
	return changeSpans(markdown, htmlOf, withoutComments, unchanged)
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
