package text_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

// anyText draws valid text, often dense with wide characters, spaces and controls.
var anyText = rapid.OneOf(
	rapid.String(),
	rapid.StringOf(rapid.RuneFrom([]rune("aé漢😀 \t\r\n\x1b\u202e"))),
)

var anyLimit = rapid.IntRange(0, 30)

func TestHeadAndTail(t *testing.T) {
	for _, c := range []struct {
		text       string
		limit      int
		head, tail string
	}{
		{"", 0, "", ""},
		{"abc", 3, "abc", "abc"},
		{"abc", 2, "ab…", "…bc"},
		{"abc", 0, "…", "…"},
		{"漢字", 5, "漢…", "…字"},
		{"漢字", 2, "…", "…"},
		{"\x80\x80\x80", 2, "…", "…"},
	} {
		testenv.Equal(t, "Head of "+c.text, text.Head(c.text, c.limit), c.head)
		testenv.Equal(t, "Tail of "+c.text, text.Tail(c.text, c.limit), c.tail)
	}
}

func TestHeadKeepsTheLongestStartThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyText.Draw(t, "text")
		limit := anyLimit.Draw(t, "limit")
		kept := []rune(s)
		mark := ""
		for len(string(kept)) > limit {
			kept = kept[:len(kept)-1]
			mark = "…"
		}
		if got, want := text.Head(s, limit), string(kept)+mark; got != want {
			t.Fatalf("Head = %q, want %q", got, want)
		}
	})
}

func TestTailKeepsTheLongestEndThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyText.Draw(t, "text")
		limit := anyLimit.Draw(t, "limit")
		kept := []rune(s)
		mark := ""
		for len(string(kept)) > limit {
			kept = kept[1:]
			mark = "…"
		}
		if got, want := text.Tail(s, limit), mark+string(kept); got != want {
			t.Fatalf("Tail = %q, want %q", got, want)
		}
	})
}

func TestLine(t *testing.T) {
	testenv.Equal(t, "spaces", text.Line(" a\n\tb  c\r\n", 20), "a b c")
	testenv.Equal(t, "an escape", text.Line("\x1b[2J", 20), "\ufffd[2J")
	testenv.Equal(t, "a cut", text.Line("one two three", 7), "one two…")
	testenv.Equal(t, "a long gap", text.Line("a"+strings.Repeat(" ", 30)+"b", 4), "a b")
	testenv.Equal(t, "a gap too long to read", text.Line("a"+strings.Repeat(" ", 31)+"b", 4), "a …")
}

func TestLineIsOneShortPlainLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := anyLimit.Draw(t, "limit")
		line := text.Line(anyText.Draw(t, "text"), limit)
		switch {
		case len(line) > limit+len("…"):
			t.Fatalf("%q is too long", line)
		case !utf8.ValidString(line):
			t.Fatalf("%q is not UTF-8", line)
		case strings.ContainsFunc(line, unicode.IsControl), strings.Contains(line, "\u202e"):
			t.Fatalf("%q holds a control character", line)
		case strings.Contains(line, "  "), line != strings.TrimSpace(line):
			t.Fatalf("%q has spare spaces", line)
		}
	})
}

func TestPlain(t *testing.T) {
	for _, control := range []string{"\x00", "\r", "\x1b", "\x7f", "\u009b", "\u202e", "\u2066", "\U000e0041"} {
		testenv.Equal(t, "Plain", text.Plain("a"+control+"b"), "a\ufffdb")
	}
	const harmless = "a\tb\né 漢 👩\u200d👧"
	testenv.Equal(t, "Plain", text.Plain(harmless), harmless)
}

func TestFence(t *testing.T) {
	// The tag is the start of the SHA-256 of "abc".
	const want = "<untrusted-ba7816bf8f01cfea4141>\nabc\n</untrusted-ba7816bf8f01cfea4141>"
	testenv.Equal(t, "Fence", text.Fence("abc"), want)
}

func TestFencedTextCannotCloseItsFence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The text holds a fence that its author has seen before.
		s := text.Fence(anyText.Draw(t, "seen")) + anyText.Draw(t, "rest")
		fenced := text.Fence(s)
		opening, _, _ := strings.Cut(fenced, "\n")
		closing := "</" + opening[1:]
		if fenced != opening+"\n"+s+"\n"+closing {
			t.Fatalf("%q is not the text between two tags", fenced)
		}
		if strings.Contains(s, closing) {
			t.Fatalf("the text holds %s", closing)
		}
	})
}

func TestTokens(t *testing.T) {
	for s, want := range map[string]int{"": 0, "a": 1, "abcd": 1, "abcde": 2, "漢字": 2, "aé": 2} {
		testenv.Equal(t, "Tokens of "+s, text.Tokens(s), want)
	}
}

func TestHeadTokensKeepsTheLongestStartThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyText.Draw(t, "text")
		limit := rapid.IntRange(0, 8).Draw(t, "limit")
		kept := []rune(s)
		for text.Tokens(string(kept)) > limit {
			kept = kept[:len(kept)-1]
		}
		if got := text.HeadTokens(s, limit); got != string(kept) {
			t.Fatalf("HeadTokens = %q, want %q", got, string(kept))
		}
	})
}
