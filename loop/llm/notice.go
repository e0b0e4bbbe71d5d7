package llm

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/refusal"
)

// maxNoticeBytes is more than any provider's notice takes.
const maxNoticeBytes = 1000

// noticeWords holds a word of every notice.
const noticeWords = "limit quota cap credit balance funds usage workspace account org token key request logged error"

// The sentences of a notice. They are matched from their start, since an answer may
// speak of limits too, as in "Added a rate limit to the login page".
const (
	noticePrefix = `^[^a-z0-9]*(?:(?:\w+ )?(?:error|warning|fatal)\W+|(?:http )?\d{3}\W+|sorry\W+)*`

	// noticeSubject is a few words that name a limit or an account. None is a verb
	// in the past, with which an account of work would begin.
	noticeSubject = `(?:(?:[\w'.-]*(?:[^d\W]|[^e\W]d)|specified|allotted|prepaid) ){0,5}`

	// addressesUser matches a sentence that no account of work begins with.
	addressesUser = `^\W*(?:api error\b|error code: \d|(?:your|this) (?:\S+ ){0,2}` +
		`(?:balance|credits?|project|workspace|account|org|organi[sz]ation|token|key|allocation|subscription) ` +
		`(?:\w+ ){0,3}(?:too low|exceeded|reached|hit|depleted|exhausted|out of|disabled|revoked|expired|refreshed)\b)`

	noticeOpening = addressesUser + `|` + noticePrefix + `(?:` +
		`you(?:'ve| have|'re| are)?(?: \w+)? (?:hit|reached|exceeded|exhausted|used up|used all|run out of|out of) |` +
		noticeSubject + `(?:limits?|quota|cap|credits?|balance|workspace|account|org|organization|token|key) ` +
		`(?:(?:is|are|was|has|have)(?: been)? )?` +
		`(?:reached|exceeded|exhausted|hit|depleted|required|too low|out of \w+|run out|disabled|revoked|expired)` +
		`(?:\W*$|[,;:(]| - | — | \(| for | on | until | credits)|` +
		`(?:insufficient (?:credits?|balance|funds|quota)|out of (?:credits?|(?:extra )?usage)|too many requests|` +
		`rate[ -]limited|not logged in|invalid api key)(?:\W*$|[,;:(]| - ))`

	// accountOfWork matches words that an answer has, and no notice.
	accountOfWork = `\b(i|my)\b`

	// noticeAdvice is what follows the opening: when the limit ends, and what to do.
	noticeAdvice = `^\W*(?:\d+\W*$|URL|(?:your |the )?(?:\S+ ){0,3}(?:will )?resets?\b|you will |you can |` +
		`(?:please|try|retry|upgrade|visit|see|check|contact|ask|add|purchase|buy|increase|raise|switch|wait|run|` +
		`use|go to|top up|fix|turn on|learn|for more|to \w+|or)\b|/\w|$)`
)

// isOnlyANotice reports whether output holds a provider's refusal and nothing else.
// Some programs print one as if it were their answer, and exit with 0.
func isOnlyANotice(output string) bool {
	// The first test spares the usual answer the patterns.
	lower := strings.ToLower(output)
	hasWord := func(word string) bool { return strings.Contains(lower, word) }
	if len(output) > maxNoticeBytes || !slices.ContainsFunc(strings.Fields(noticeWords), hasWord) {
		return false
	}
	notice := refusal.Signs{Message: output}
	if isRawError(output) {
		return notice.Cause().IsRefusal()
	}
	if notice.Says(accountOfWork) {
		return false
	}
	sentences := notice.Sentences()
	opening := regexp.MustCompile(noticeOpening)
	if !opening.MatchString(sentences[0]) || !notice.Cause().IsRefusal() {
		return false
	}
	advice := regexp.MustCompile(noticeAdvice)
	for _, sentence := range sentences[1:] {
		if !advice.MatchString(sentence) && !opening.MatchString(sentence) {
			return false
		}
	}
	return true
}

// isRawError reports whether output is an API's reply of failure, in JSON, or one line
// that names an exception.
func isRawError(output string) bool {
	var body struct{ Error jsonObject }
	if err := json.Unmarshal([]byte(output), &body); err == nil {
		return body.Error != nil
	}
	return regexp.MustCompile(`^[\w.]+Error: .*$`).MatchString(output)
}
