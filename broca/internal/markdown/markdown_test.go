package markdown_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// spell shows each passage as its heading and its text.
func spell(content string) string {
	var passages []string
	for _, p := range markdown.Passages(content) {
		passages = append(passages, p.Heading+": "+content[p.Start:p.End])
	}
	return strings.Join(passages, " | ")
}

func TestPassagesFollowTheHeadings(t *testing.T) {
	for content, want := range map[string]string{
		"":                                ": ",
		"one\n\ntwo":                      ": one\n\ntwo",
		"one\n# A\ntwo\n## B\nx\n# C\ny":  ": one | A: # A\ntwo | A > B: ## B\nx | C: # C\ny",
		"# A\n## B\nx":                    "A > B: # A\n## B\nx",
		"one\n\nA\n===\nx":                ": one | A: A\n===\nx",
		"one\n```\n# no heading\n```\nx":  ": one\n```\n# no heading\n```\nx",
		"one\n> # no heading either\n> x": ": one\n> # no heading either\n> x",
	} {
		testenv.Equal(t, content, spell(content), want)
	}
}

func TestALongSectionIsCutBetweenItsBlocks(t *testing.T) {
	paragraph := strings.Repeat("word ", 150) + "end."
	code := "```\n" + strings.Repeat("line\n\n", 100) + "```"
	testenv.Equal(t, "passages", spell(paragraph+"\n\n"+code+"\n\n"+paragraph),
		": "+paragraph+" | : "+code+" | : "+paragraph)
}

func TestPassagesAreBoundedAndLoseNothing(t *testing.T) {
	pieces := []string{
		"# ", "## A\n", "\n", "\n\n", "```\n", "---\n", "===\n", "- ", "> ", "\t", "    ", "<div>\n", "[[a]]", " #b",
		"`", "[a](b.md)", "[a]: b\n", strings.Repeat("word ", 90), strings.Repeat("東", 300), strings.Repeat(">", 150),
	}
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
		end := 0
		for _, p := range markdown.Passages(content) {
			text := content[p.Start:p.End]
			followsAGap := strings.TrimSpace(content[end:p.Start]) != ""
			if followsAGap || len(text) > markdown.MaxPassage || !utf8.ValidString(text) {
				t.Fatalf("the passage %q follows %q", text, content[end:p.Start])
			}
			end = p.End
		}
		if strings.TrimSpace(content[end:]) != "" {
			t.Fatalf("%q is in no passage", content[end:])
		}
		for _, tag := range markdown.Tags(content) {
			if !strings.Contains(content, "#"+tag) {
				t.Fatalf("the tag %q is not in the text", tag)
			}
		}
	})
}

func TestTags(t *testing.T) {
	const content = "#first and #work/urgent, #été-2026.\n- #listed\n\n# Heading #in-heading\n\n" +
		"Not #12, a#b, `x #code`, [x](y #z) or <a href=' #html'>.\n\n```\n #include\n```\n\n    #indented"
	testenv.Equal(t, "tags", strings.Join(markdown.Tags(content), " "),
		"first work/urgent été-2026 listed in-heading z")
}

func TestLinks(t *testing.T) {
	const content = "[[A]] [[B|shown]] ![[C#part]] [[#own]] | [[D\\|x]] `[[code]]` [[ -f x ]]\n\n" +
		"[e](../e%20f.md#g) [h](<h i.md>) [j][k] [web](https://example.com/l.md) [own](#m) [n](100%.md)\n\n" +
		"[k]: k.md\n\n```\n[[fenced]] [o](o.md)\n```"
	testenv.Equal(t, "links", fmt.Sprint(markdown.Links(content)),
		"[{A true} {B true} {C true} {D true} {../e f.md false} {h i.md false} {k.md false} {100%.md false}]")
}

func TestLinksAreReadWithinBounds(t *testing.T) {
	longLink := "[a](" + strings.Repeat("a", 3000) + ".md)"
	longParagraph := strings.Repeat("[b](b.md)\n", 6000)
	content := longLink + " [c](c.md)\n\n" + longParagraph + "[[D]]"
	testenv.Equal(t, "links", fmt.Sprint(markdown.Links(content)), "[{D true} {c.md false}]")
}
