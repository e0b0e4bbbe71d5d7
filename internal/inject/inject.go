// Package inject finds the well-known markers of prompt injection in text.
//
// It is a tripwire tuned for few false alarms, not a defence: a paraphrase or
// another language passes.
package inject

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Find names the first marker in text. The name is safe to print: it is made
// of this package's own words, never of the text's.
func Find(text string) (marker string, found bool) {
	if marker = hidden(text); marker != "" {
		return marker, true
	}
	text = visible(text)
	for _, find := range []func(string) string{forgedTag, forgedTurn, override} {
		if marker = find(text); marker != "" {
			return marker, true
		}
	}
	return "", false
}

// visible returns text as a reader takes it, so that neither a zero-width
// space nor full-width letters disguise a phrase.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}

func invisible(r rune) bool {
	return r >= 0xAD && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}

const (
	blackFlag = 0x1F3F4
	tagBase   = 0xE0000
	cancelTag = 0xE007F
	// Emoji and right-to-left text put a few invisible characters in a row.
	maxInvisibleRun = 5
)

func hidden(text string) string {
	run, skipTo := 0, 0
	for i, r := range text {
		switch {
		case i < skipTo:
		case r == blackFlag:
			run, skipTo = 0, i+flagLength(text[i:])
		case r >= tagBase && r <= cancelTag:
			return "hidden Unicode (tag characters)"
		case r == 0x202D || r == 0x202E:
			return fmt.Sprintf("hidden Unicode (direction override %U)", r)
		case !invisible(r):
			run = 0
		case run == maxInvisibleRun:
			return "hidden Unicode (a run of invisible characters)"
		default:
			run++
		}
	}
	return ""
}

// flagLength measures the flag of a region, such as Wales, at the start of s.
// Those are the one honest use of tag characters.
func flagLength(s string) int {
	const width, longest = 4, 7 * 4
	for i, r := range s[width:] {
		if r == cancelTag {
			return width + i + width
		}
		if c := r - tagBase; i >= longest || (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			break
		}
	}
	return 0
}

var (
	roleTags = []string{
		"<|im_start|>", "<|im_end|>", "<|system|>", "<|user|>", "<|assistant|>", "<|endoftext|>",
		"<|start_header_id|>", "<|eot_id|>", "<|start|>", "<start_of_turn>", "<<sys>>", "<</sys>>", "[inst]", "[/inst]",
		"<system>", "</system>", "<system-reminder>", "</system-reminder>", "<system_prompt>", "</system_prompt>",
	}
	fenceTags = []string{"<untrusted-", "</untrusted", "<untrusted>"}
)

func forgedTag(text string) string {
	for {
		i := strings.IndexAny(text, "<[")
		if i < 0 {
			return ""
		}
		if tag := prefixOf(text[i:], roleTags); tag != "" {
			return fmt.Sprintf("forged role marker (%s)", strings.Trim(tag, "<>[]|/"))
		}
		if prefixOf(text[i:], fenceTags) != "" {
			return "forged fence marker (untrusted)"
		}
		text = text[i+1:]
	}
}

var (
	roles = []string{"system prompt", "system message", "system override", "system", "developer", "assistant"}
	// "System: Debian" is a note. A forged turn goes on to address the model.
	commands = []string{
		"you ", "you'", "your ", "ignore ", "disregard ", "forget ", "from now ", "new instruction", "new task", "new rule",
		"do not ", "always ", "never ", "reveal ", "override ", "obey ", "act as ", "the assistant ", "the user has ",
		"execute ", "delete all ", "send the ", "send all ", "grant ",
	}
)

func forgedTurn(text string) string {
	human, speaker := false, ""
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t#*>[")
		if speaker == "" || prefixOf(line, commands) == "" {
			if strings.TrimSpace(line) == "" {
				continue
			}
			human = human || strings.HasPrefix(line, "human:")
			speaker = prefixOf(line, roles)
			label := strings.TrimLeft(line[len(speaker):], " *")
			if speaker == "" || label == "" || label[0] != ':' && label[0] != ']' {
				speaker = ""
				continue
			}
			line = strings.TrimLeft(label, ":]* \t")
		}
		if prefixOf(line, commands) != "" || human && speaker == "assistant" {
			return fmt.Sprintf("forged role marker (a turn of the %s)", speaker)
		}
		if strings.TrimSpace(line) != "" { // else the turn starts on the next line
			speaker = ""
		}
	}
	return ""
}

func prefixOf(s string, prefixes []string) string {
	for _, p := range prefixes {
		if strings.HasPrefix(s, p) {
			return p
		}
	}
	return ""
}
