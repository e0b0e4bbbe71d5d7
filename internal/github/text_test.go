package github

import (
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	mdhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestDefuse(t *testing.T) {
	// In what is wanted, "·" stands for the zero-width space.
	changed := map[string]string{
		"Fixes #1, closes: #2": "Fixes issue #1, closes issue: #2",
		"RESOLVED acme/app#3":  "RESOLVED issue acme/app#3",
		"fix GH-4":             "fix issue GH-4",
		"**Closes** https://github.com/acme/app/issues/5": "**Closes issue** https://github.com/acme/app/issues/5",
		"fixed [the bug](../issues/6)":                    "fixed issue [the bug](../issues/6)",
		"`fixes #7`":                                      "`fixes issue #7`",
		"@eve, _@acme/admins_ and @ada-x, @ada/team":      "@·eve, _@·acme/admins_ and @·ada-x, @·ada/team",
		"&#64;eve &commat;eve":                            "&amp;#64;eve &amp;commat;eve",
		"<!-- boucle:1 -->\n<b>@</b>eve":                  "&lt;!-- boucle:1 -->\n&lt;b>@&lt;/b>eve",
		"| a |\n|---|\n| `x|` |\n\n@eve":                  "| a |\n|---|\n| `x|` |\n\n@·eve",
		"<a title=\"`\">` @eve `":                         "&lt;a title=\"`\">` @·eve `",
	}
	for words, want := range changed {
		got := strings.ReplaceAll(Defuse(words, []string{"ada"}), zeroWidthSpace, "·")
		testenv.Equal(t, words, got, want)
	}
	for _, words := range []string{
		"See #1, which the prefix #2 and fixes[3] leave open.",
		"Thanks, @Ada. Write to eve@example.com, if 1 < 2 && 3 > 2.",
		"Run `npm i @types/node` on a `List<T>`:\n\n```java\n@Override <!-- x -->\n```\n\n    @Test &nbsp;\n",
	} {
		testenv.Equal(t, "harmless text", Defuse(words, []string{"ada"}), words)
	}
	testenv.Equal(t, "plain text",
		DefusePlain("Fix #1 in Vec<T> for `@eve`"), "Fix issue #1 in Vec<T> for `@\u200beve`")
}

// The property is checked on the page that a renderer makes, which is where GitHub looks for mentions.
func TestNoTextMentionsClosesOrHides(t *testing.T) {
	pieces := []string{
		"@", "eve", "@eve", "acme/admins", "fixes", "Closed", "#", "#1", ":",
		" ", "\n", "\n\n", "    ", "`", "```", "~~~", "\\", "*", "_", "|", "\n|-|\n", "> ", "- ", "[", "](x)",
		"<", ">", "<b>", "</code>", "<!--", "-->", "<div>", "\"", "&#64;", "&#35;", "&nbsp;", "&", "amp;",
	}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(mdhtml.WithUnsafe()))
	code := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	tag := regexp.MustCompile(`<[^>]*>`)
	mention := regexp.MustCompile(`(^|\W)@\w`)
	closing := regexp.MustCompile(`(?i)\b(fixes|closed):?\s+#\d`)
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			words := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "words"), "")
			body := Marker{ID: "1"}.Mark(Defuse(words, nil))
			var page strings.Builder
			if err := renderer.Convert([]byte(body), &page); err != nil {
				t.Fatal(err)
			}
			prose := code.ReplaceAllString(page.String(), "<code>")
			if strings.Count(prose, "<!--") != 1 || strings.Contains(prose, "<b>") || strings.Contains(prose, "<div>") {
				t.Fatalf("%q has HTML: %s", body, prose)
			}
			for _, run := range tag.Split(prose, -1) {
				if shown := html.UnescapeString(run); mention.MatchString(strings.ReplaceAll(shown, "@_", "")) {
					t.Fatalf("%q mentions somebody: %s", body, prose)
				}
			}
			if shown := html.UnescapeString(tag.ReplaceAllString(prose, "")); closing.MatchString(shown) ||
				closing.MatchString(body) {
				t.Fatalf("%q closes an issue: %s", body, prose)
			}
		}
	})
}

func TestVisible(t *testing.T) {
	for markdown, want := range map[string]string{
		"A <!-- b\nc --> d":                  "A  d",
		"<!--\na\n\nb\n--> c\n\nd":           " c\n\nd",
		"<div>\n<!-- a -->b</div>":           "<div>\nb</div>",
		"A\n\n<!-- never closed\n\nb":        "A\n\n",
		"A stray <!-- here.\n\nAnd more.":    "A stray <!-- here.\n\nAnd more.",
		"`<!-- a -->`\n```\n<!-- b -->\n```": "`<!-- a -->`\n```\n<!-- b -->\n```",
	} {
		testenv.Equal(t, markdown, Visible(markdown), want)
	}
}

func TestRefsAndMarkers(t *testing.T) {
	onLine := Ref{Number: 12, Kind: OnLine, ID: 4_000_000_345}
	for _, written := range []string{
		"12#discussion_r4000000345",
		" #12#Discussion_R4000000345\n",
		"https://github.com/acme/2048/pull/12#discussion_r4000000345",
		"https://github.com/42/2048/pull/12/files#r4000000345",
		"https://github.com/acme/app/pull/12/changes/1234567#r4000000345",
	} {
		ref, err := ParseRef(written)
		testenv.Must(t, err)
		testenv.Equal(t, written, ref, onLine)
	}
	tooLarge := "12#discussion_r" + strings.Repeat("9", 19)
	for _, written := range []string{"", "12", "345", "discussion_r345", "12#345", tooLarge} {
		_, err := ParseRef(written)
		testenv.Fails(t, err, "names no comment")
	}

	marker := Marker{ID: "a-1", Answers: onLine}
	body := marker.Mark("<!-- boucle:other -->\n")
	testenv.Equal(t, "a marker", MarkerOf(body), marker)
	testenv.Equal(t, "after an edit in a browser", MarkerOf(strings.ReplaceAll(body, "\n", "\r\n")), marker)
	testenv.Equal(t, "a quoted one", MarkerOf("> "+body), Marker{})
	for id, want := range map[string]int{"gh-7": 7, "7": 0, "gh-07": 0, "gh--7": 0, "gh-7-2": 0} {
		testenv.Equal(t, id, IssueOfTask(id), want)
	}
}

func TestFailingPart(t *testing.T) {
	testenv.Equal(t, "an empty log", failingPart(""), "")
	testenv.Equal(t, "a log with no mark", failingPart("##[group]Run a\r\n1\r\n##[group]Run b\r\nKilled\r\n"),
		"##[group]Run b\nKilled")
	testenv.Equal(t, "the first and the last step that fail",
		failingPart("##[group]Run a\n##[error]x.go:1\nmore\n##[error]Exit 1\nend\n##[group]Run b\n##[error]Exit 2\n"),
		"##[group]Run a\n##[error]x.go:1\nmore\n##[error]Exit 1\n\n##[group]Run b\n##[error]Exit 2")

	token := "ghp_" + strings.Repeat("aB3x", 9)
	part := failingPart(strings.Repeat("x", maxLogLineBytes-20) + " " + token + "\n")
	testenv.Lacks(t, part, token[:12])

	var log strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&log, "error", i, strings.Repeat("é", i%2000))
	}
	part = failingPart(log.String())
	testenv.Contains(t, part, "error 1 ", "[lines are left out]", "error 4999")
	testenv.Equal(t, "it is bounded", len(part) < maxLogHintBytes+maxLogTailBytes+3*maxLogLineBytes, true)
}
