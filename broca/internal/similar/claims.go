package similar

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// The patterns are for folded text. They are compiled on first use, so that a
// recall does not pay for them at start-up.

// numberPattern matches a number, in digits or in words.
var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		digits  = `(?:\B[-−])?\pN+(?:[.,:]\pN+)*`
		chinese = `[零一二三四五六七八九十百千万]+`
		english = `zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|` +
			`(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|` +
			`hundred|thousand|million|billion|dozen|half|once|twice|first|second|third|fourth|fifth`
	)
	return regexp.MustCompile(digits + `|` + chinese + `|\b(?:` + english + `)\b`)
})

// negationPattern matches from a word that negates to the end of its clause.
var negationPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		english = `no|not|never|none|nor|neither|nothing|nobody|nowhere|cannot|without|` +
			`avoid\w*|stop\w*|dis(?:abl|allow)\w*|off|false|un\w+(?:ed|ble)|un(?:safe|true)|` +
			`in(?:valid|correct|active|secure)|impossible|(?:do|does|did|ca|wo|is)nt`
		european     = `ne|pas|jamais|nicht|nie|kein\w*|nunca`
		words        = `\b(?:` + english + `|` + european + `)\b`
		contraction  = `\w+n['’]t\b`
		cjk          = `ない|ません|[不没無无]`
		restOfClause = `[^.,;:!?\n。]*`
	)
	return regexp.MustCompile(`(?:` + words + `|` + contraction + `|` + cjk + `)` + restOfClause)
})

// comparisonPattern matches the small words that put things in an order.
var comparisonPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:before|after|above|below|more|less|most|least)\b`)
})

// claimsOf spells what two notes must have in common to be merged: type,
// expiry, their numbers and comparisons in order, and each negated clause.
func claimsOf(n note.Note) string {
	text := terms.Fold(n.Title + "\n" + n.Content)
	numbers := numberPattern().FindAllString(text, -1)
	negations := negationPattern().FindAllString(text, -1)
	comparisons := comparisonPattern().FindAllString(text, -1)
	expiry := note.Day(note.Expiry(n.Entry))

	claims := []string{terms.Fold(n.Type), expiry.String()}
	for _, claim := range slices.Concat(numbers, negations, comparisons) {
		claim = strings.Join(strings.Fields(claim), " ")
		if !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return strings.Join(claims, "\n")
}
