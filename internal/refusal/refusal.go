// Package refusal tells from the words and codes of a model's failure what it comes down to.
package refusal

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// ErrOverBudget marks a call that has spent all that it may.
var ErrOverBudget = errors.New("the work so far is kept")

// Signs are what is known of a failure.
type Signs struct {
	Message string
	// Status is the provider's HTTP status, or zero if it is not known.
	Status int
	// Codes are the names that the program or the provider gave the error.
	Codes []string
	// HasEnd says that the provider has named a time at which the trouble ends.
	HasEnd bool
}

// A Cause is what a failure comes down to.
type Cause int

// The causes.
const (
	Unknown Cause = iota
	// OutOfMoney lasts until a person pays, or raises a cap.
	OutOfMoney
	// OwnersLimit ends by itself, but so late that a person will want to raise it.
	OwnersLimit
	UsageLimit
	Throttled
	Overloaded
	Unreachable
	LoginRefused
	PromptTooLong
	UnknownModel
	OverBudget
	TimedOut
)

// IsRefusal reports whether a request that fails so costs nothing.
func (c Cause) IsRefusal() bool { return c != Unknown && c != OverBudget && c != TimedOut }

// The words by which failures are told apart. Providers reword their messages often,
// so a pattern names ideas that have to meet in one sentence, and no whole phrase.
const (
	paymentWords = `\b(credits?|billing|payments?|invoices?|overage|(extra|additional) usage|usage allocation)\b`
	unpaidWords  = `\b(require[sd]|needs?|disabled|turned off|not (enabled|active)|inactive|declined|past due|` +
		`overdue|unpaid|payment failed|no (\w+ ){0,2}credits?)\b`
	moneyWords    = paymentWords + `|\b(spend(ing)?|balance|funds|budget|caps?)\b`
	shortageWords = `\b(limits?|quota|out of|insufficient|too low|exceed\w*|exhausted|depleted|reached|hit|` +
		`r[au]n out|not enough|used up)\b`
	// workspaceWords count only in a refusal, since a workspace is also a folder.
	workspaceWords   = `\bworkspace\b`
	ownersLimitWords = `\b(spend(ing)?|specified|monthly|org(anization)?'s|group's)( \S+){0,3} (limits?|caps?)\b|` +
		`\bcredits? (\w+ )?required|\brequires (\w+ )?credits`
	usageLimitWords = `\b(hit|reached|exceeded|exhausted|used up|used all)( of)? your( \S+){0,5} ` +
		`(limits?|quota|capacity|allowance)\b|you've hit your|` +
		`\b(usage|weekly|daily|monthly|session|hour|plan)( \S+){0,2} (limits?|quota)\b|` +
		`\bout of( \S+){0,2} (usage|messages)\b`
	briefLimitWords = `not your usage limit|\bper[ -](min|minute|second)\b|\b[rt]pm\b|` +
		`\bretry (in|after) [\d.]+ ?(ms|s|secs?|seconds?)\b`
	tooLongWords   = `prompt is too long|exceeds 10mb|context window|exceeds the maximum`
	rateLimitWords = `\b(status|error|code|http):? \(?429\b|rejected \(429\)|too many requests|\brate[ _-]?limit`
	overloadWords  = `overloaded|at capacity|high demand|no capacity available|unexpected status 5`
	networkWords   = `connection (refused|failed|error)|unable to connect|fetch failed|network is unreachable|` +
		`\b(econnrefused|enotfound|eai_again)\b|could not resolve host`

	loginWords = `\b((oauth|access|refresh|auth|bearer|security|session|api|login|sso)[ _-](token|key|session)|` +
		`credentials?|access to|(your|this|the) (\S+ )?(organi[sz]ation|org|account|subscription|access|login|seat))\b`
	withdrawnWords = `\b(revoked|expired|invalid|incorrect|not valid|disabled|suspended|deactivated|withdrawn|` +
		`terminated|banned|leaked|turned off|` +
		`removed|cancell?ed|on hold|reused|already (been )?used|no longer|` +
		`(could not|cannot|can't|couldn't|failed to|unable to) (be )?(refresh|load|renew)\w*|` +
		`(does not|doesn't|do not|don't) have access)\b`
	logInWords = `not (logged|signed) in|\b(sign|log) ?in again|/login\b|failed to authenticate|invalid_grant|` +
		`token_(reused|revoked|expired|invalid)|token (is|has) expired|` +
		`\bstatus:? 40[13]\b|\b401 unauthorized|missing environment variable|\bre-?authenticate`
)

// addressPattern matches a URL, a path or the name of a file.
const addressPattern = `https?://[^\s"]*[^\s".,]|\b[a-z][\w-]*[./][a-z][\w./-]*\w`

// Sentences returns the message in lower case, split up, and without its addresses.
// Those have words such as "billing" that the message does not mean.
func (f Signs) Sentences() []string {
	message := strings.ToLower(strings.ReplaceAll(f.Message, "’", "'"))
	message = regexp.MustCompile(addressPattern).ReplaceAllString(message, "URL")
	return regexp.MustCompile(`[.!?]\s+|\s*[\n·∙•|]\s*`).Split(strings.TrimSpace(message), -1)
}

// Says reports whether one sentence matches all the patterns. Only a failure is
// searched so: an answer may quote anything. The patterns are compiled only here,
// since failures are rare and every start of the program would pay for it.
func (f Signs) Says(patterns ...string) bool {
	sentences := f.Sentences()
	for _, pattern := range patterns {
		re := regexp.MustCompile(pattern)
		sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return !re.MatchString(sentence) })
	}
	return len(sentences) > 0
}

// HasCode reports whether the failure has one of the codes.
func (f Signs) HasCode(codes ...string) bool {
	return slices.ContainsFunc(f.Codes, func(code string) bool { return slices.Contains(codes, code) })
}

// Cause goes by the failure's structure where that says enough, and else by its
// meaning. One message can fit several causes, so the order of the cases matters.
func (f Signs) Cause() Cause {
	switch {
	case f.HasCode("error_max_budget_usd") || f.Says(`reached maximum budget`):
		return OverBudget
	case f.HasCode("error_max_turns"):
		return Unknown
	case f.Status == http.StatusUnauthorized && !f.Says(moneyWords):
		return LoginRefused
	case f.HasCode("prompt_too_long") || f.Says(tooLongWords) && !f.isUnpaid():
		return PromptTooLong
	}
	if limit := f.limitCause(); limit != Unknown {
		return limit
	}
	switch {
	case f.Status >= http.StatusInternalServerError || f.Says(overloadWords):
		return Overloaded
	case f.Status == http.StatusTooManyRequests || f.Says(rateLimitWords):
		return Throttled
	case f.isLoginRefused():
		return LoginRefused
	case f.Status == http.StatusNotFound || f.Says(`issue with the selected model`):
		return UnknownModel
	case f.HasCode("request_timeout") || f.Says(`request timed out|idle timeout`):
		return TimedOut
	case f.HasCode("connection_failed") || f.Says(networkWords):
		return Unreachable
	}
	return Unknown
}

// limitCause says what kind of limit f is, if it is one. What matters is who ends it.
func (f Signs) limitCause() Cause {
	isLimit := f.HasCode("usage_limit_reached") || f.Says(usageLimitWords) || f.HasEnd && f.Says(`limit|quota|usage`)
	isRefused := isLimit || f.Status == http.StatusTooManyRequests
	isAboutMoney := f.isUnpaid() ||
		f.Says(moneyWords, shortageWords) && !f.Says(`max_(output_)?tokens`) ||
		!isLimit && f.Says(`\b(seat|plan|subscription)\b`, `\bupgrade to\b|\bdoes(n't| not) include\b`) ||
		f.Says(`\b(your|this|the) workspace\b`, `\b(limits?|quota)\b`) ||
		isRefused && f.Says(moneyWords+"|"+workspaceWords)

	switch {
	case f.Says(briefLimitWords) && (isRefused || f.Says(`limit|quota`)):
		return Throttled
	case f.Says(`\brate[ _-]?limit`, workspaceWords) && !f.Says(moneyWords):
		return Throttled
	case isAboutMoney && !f.HasEnd:
		return OutOfMoney
	case (isLimit || isAboutMoney) && f.Says(ownersLimitWords):
		return OwnersLimit
	case isLimit || isAboutMoney:
		return UsageLimit
	}
	return Unknown
}

// isUnpaid reports whether f asks for money outright.
func (f Signs) isUnpaid() bool {
	return f.Status == http.StatusPaymentRequired ||
		f.HasCode("billing_error", "insufficient_quota") ||
		f.Says(`insufficient_quota|payment required|check your plan and billing`) ||
		f.Says(paymentWords, unpaidWords)
}

func (f Signs) isLoginRefused() bool {
	return f.Status == http.StatusUnauthorized ||
		f.Status == http.StatusForbidden ||
		f.HasCode("no_credential", "authentication_failed", "authentication_error", "permission_error") ||
		f.Says(logInWords) ||
		f.Says(loginWords, withdrawnWords)
}
