package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// minFiller is the least number of characters that show a placeholder. It is
	// the length of EXAMPLE, and too many to be in a real key by chance.
	minFiller = 7
	// maxRest is how many letters and digits a placeholder may have beside its
	// filler. Examples keep a key's fixed start, such as "api03".
	maxRest = 9
)

// blanks holds the characters of a key that was blanked out completely.
const blanks = "xX0*_.-"

// documented holds the random parts of the tokens that GitHub's documentation shows.
var documented = []string{
	"16C7e42F292c6912E7710c838347Ae178B4a",
	"1B4a2e77838347a7E420ce178F2E7c6912E169246c34E1ccbF66C46812d16D5B1A9Dc86A1498",
}

// The patterns are compiled on first use, as those of the forms are.
var (
	// fillerRun matches the characters with which documentation blanks out a key.
	// Zeros that lead up to a number pad that number, and blank out nothing.
	fillerRun = lazyPattern(`[xX]{4,}|\*{4,}|0{4,}(?:[_.-]|$)`)
	// fillerWord matches the words that ask a reader to put a key in their place.
	fillerWord = lazyPattern(`(?i)example|placeholder|redacted|(?:change|replace)[_-]?me|replace|insert|your|here`)
	// plainWord matches the words that go with those, and prove nothing alone.
	plainWord = lazyPattern(`(?i)token|key|secret|password|api|access|personal|private|goes|with|own|this|value|` +
		`github|gitlab|anthropic|openai|google|linear|slack|stripe|npm|aws`)
	// leadingIDs matches the numbers of a team and a user at the start of a Slack token.
	leadingIDs  = lazyPattern(`^(?:\d{1,13}-)+`)
	punctuation = lazyPattern(`[^\pL\pN]+`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isPlaceholder reports whether s, which would be random in a real key, only
// stands for one. FitsForm reports whether a part of s is enough to be a key,
// so that a real one cannot hide beside a word such as EXAMPLE.
func isPlaceholder(s string, fitsForm func(string) bool) bool {
	if isBlank(s) || slices.Contains(documented, s) {
		return true
	}
	withoutWords := fillerWord().ReplaceAllString(s, "")
	if len(s)-len(withoutWords) >= minFiller && !fitsForm(withoutWords) {
		return true
	}
	rest, hasFiller := besideFiller(leadingIDs().ReplaceAllString(s, ""))
	return hasFiller && len(rest) <= maxRest
}

func isBlank(s string) bool { return strings.Trim(s, blanks) == "" }

// besideFiller returns the letters and digits of s that are neither filler nor a
// plain word, and whether there is enough filler to go by.
func besideFiller(s string) (string, bool) {
	rest := fillerWord().ReplaceAllString(s, " ")
	rest = fillerRun().ReplaceAllString(rest, " ")
	hasFiller := rest != s
	rest = plainWord().ReplaceAllString(rest, "")
	rest = punctuation().ReplaceAllString(rest, "")
	return rest, hasFiller && len(s)-len(rest) >= minFiller
}

// isPlaceholderValue reports whether the whole value of a variable is a
// placeholder. A password may be short and hold a word, so little is let pass.
func isPlaceholderValue(value string) bool {
	// AWS ends the secret keys in its documentation with those two words.
	if isBlank(value) || strings.HasSuffix(value, "EXAMPLEKEY") {
		return true
	}
	for _, f := range forms {
		if strings.Contains(value, f.hint) && f.pattern().FindString(value) == value {
			return len(f.secretsIn(value)) == 0
		}
	}
	rest, hasFiller := besideFiller(value)
	return hasFiller && rest == ""
}
