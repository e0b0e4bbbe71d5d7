package terms_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A change that alters the terms in these tests also has to change the version
// of the index's cache, or old caches would go on being used.

func collect(a *terms.Analyzer, text string) []terms.Term {
	var all []terms.Term
	a.Each(text, func(t terms.Term) { all = append(all, t) })
	return all
}

// checkStems compares the stems of each text with a list in which a stop word
// is in (round) brackets and an extra term in [square] ones.
func checkStems(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		var stems []string
		for _, term := range collect(&terms.Analyzer{}, text) {
			switch term.Kind {
			case terms.Word:
				stems = append(stems, term.Stem)
			case terms.Stop:
				stems = append(stems, "("+term.Stem+")")
			case terms.Extra:
				stems = append(stems, "["+term.Stem+"]")
			}
		}
		testenv.Equal(t, text, strings.Join(stems, " "), want)
	}
}

func TestProse(t *testing.T) {
	checkStems(t, map[string]string{
		"":                   "",
		"... -- #!":          "",
		"The dogs, running.": "(the) dog run",
		"children went":      "child go",
		"wrote written":      "write write",
		"Ada's dog":          "ada dog",
		"we’ll":              "(we)",
		"don't":              "(don)",
		"O'Brien":            "o brien",
		"well-known":         "well know",
		"Café cafe\u0301":    "cafe cafe",
		"ｆｕｌｌ ﬁle":           "full file",
		"हिन्दी":             "हिन्दी",
		"sun\ufe0f 42":       "sun 42",
	})
}

func TestIdentifiers(t *testing.T) {
	checkStems(t, map[string]string{
		"parentId":       "parent id [parentid]",
		"HTTPServer":     "http server [httpserver]",
		"URLs":           "url",
		"max_word":       "max word [max_word]",
		"push-repos.md.": "push repo md [push-repos.md]",
		"cmd/cli":        "cmd cli [cmd/cli]",
		"utf-8":          "utf 8 [utf-8]",
		"C++ C#":         "c [c++] c [c#]",
		"#tag --flag":    "tag flag",
	})
}

func TestScriptsWithoutSpaces(t *testing.T) {
	checkStems(t, map[string]string{
		"東京都":      "[東] [京] 東京 [都] 京都",
		"東 京":      "[東] [京]",
		"キー":       "[キ] [ー] キー",
		"한글":       "[한] [글] 한글",
		"ไก":       "[ไ] [ก] ไก",
		"git東.hub": "git [東] hub",
	})
}

func TestLongWordsAreLeftOut(t *testing.T) {
	longest := strings.Repeat("x", 80)
	checkStems(t, map[string]string{
		longest:            longest,
		longest + "x":      "",
		longest[2:] + "_b": longest[2:] + " b [" + longest[2:] + "_b]",
		longest[1:] + "_b": longest[1:] + " b",
	})
}

func TestTermsKeepTheirSpelling(t *testing.T) {
	var spellings []string
	for _, term := range collect(&terms.Analyzer{}, "The Cafés parentId") {
		spellings = append(spellings, term.Text)
	}
	testenv.Equal(t, "spellings", strings.Join(spellings, " "), "The Cafés parent Id parentId")
}

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"Plain":           "plain",
		"ÉLÈVE":           "eleve",
		"ß Æ œ Ø ł đ ı ς": "ss ae oe o l d i σ",
		"が":               "が",
	} {
		testenv.Equal(t, text, terms.Fold(text), want)
	}
}

var anyText = rapid.OneOf(
	rapid.String(),
	rapid.StringOf(rapid.RuneFrom([]rune("abeSTé1東京 -_./+#'’"))),
)

func TestTermsAreWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		for _, term := range collect(&terms.Analyzer{}, text) {
			switch {
			case term.Stem == "", !utf8.ValidString(term.Stem):
				t.Fatalf("%+v has no valid stem", term)
			case strings.ContainsFunc(term.Stem, unicode.IsControl):
				// The cache puts a line feed between terms, and a tag's term starts with a zero byte.
				t.Fatalf("%+v holds a control character", term)
			case !strings.Contains(norm.NFKC.String(text), term.Text):
				t.Fatalf("%+v is not in the text", term)
			}
		}
	})
}

func TestTermsDoNotDependOnOtherText(t *testing.T) {
	var used terms.Analyzer
	rapid.Check(t, func(t *rapid.T) {
		first := anyText.Draw(t, "first")
		second := anyText.Draw(t, "second")
		want := slices.Concat(collect(&terms.Analyzer{}, first), collect(&terms.Analyzer{}, second))
		if got := collect(&used, first+"\n"+second); !slices.Equal(got, want) {
			t.Fatalf("together: %v\napart: %v", got, want)
		}
	})
}
