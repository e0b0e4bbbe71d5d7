package llm

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A cause is what a failure comes down to.
type cause int

const (
	unknownCause cause = iota
	// outOfMoney lasts until a person pays, or raises a cap.
	outOfMoney
	// ownersLimit ends by itself, but so late that a person will want to raise it.
	ownersLimit
	usageLimit
	throttled
	overloaded
	unreachable
	loginRefused
	promptTooLong
	unknownModel
	overBudget
	timedOut
)

// isRefusal reports whether a request that fails so costs nothing.
func (c cause) isRefusal() bool { return c != unknownCause && c != overBudget && c != timedOut }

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

// sentences returns the message in lower case, split up, and without its addresses.
// Those have words such as "billing" that the message does not mean.
func (f failure) sentences() []string {
	message := strings.ToLower(strings.ReplaceAll(cmp.Or(f.telling, f.message), "’", "'"))
	message = regexp.MustCompile(addressPattern).ReplaceAllString(message, "URL")
	return regexp.MustCompile(`[.!?]\s+|\s*[\n·∙•|]\s*`).Split(strings.TrimSpace(message), -1)
}

// says reports whether one sentence matches all the patterns. Only a failure is
// searched so: an answer may quote anything. The patterns are compiled only here,
// since failures are rare and every start of the program would pay for it.
func (f failure) says(patterns ...string) bool {
	sentences := f.sentences()
	for _, pattern := range patterns {
		re := regexp.MustCompile(pattern)
		sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return !re.MatchString(sentence) })
	}
	return len(sentences) > 0
}

func (f failure) hasCode(codes ...string) bool {
	return slices.ContainsFunc(f.codes, func(code string) bool { return slices.Contains(codes, code) })
}

// cause goes by the failure's structure where that says enough, and else by its
// meaning. One message can fit several causes, so the order of the cases matters.
func (f failure) cause() cause {
	switch {
	case f.hasCode("error_max_budget_usd") || f.says(`reached maximum budget`):
		return overBudget
	case f.hasCode("error_max_turns"):
		return unknownCause
	case f.httpStatus == http.StatusUnauthorized && !f.says(moneyWords):
		return loginRefused
	case f.hasCode("prompt_too_long") || f.says(tooLongWords) && !f.isUnpaid():
		return promptTooLong
	}
	if limit := f.limitCause(); limit != unknownCause {
		return limit
	}
	switch {
	case f.httpStatus >= http.StatusInternalServerError || f.says(overloadWords):
		return overloaded
	case f.httpStatus == http.StatusTooManyRequests || f.says(rateLimitWords):
		return throttled
	case f.isLoginRefused():
		return loginRefused
	case f.httpStatus == http.StatusNotFound || f.says(`issue with the selected model`):
		return unknownModel
	case f.hasCode("request_timeout") || f.says(`request timed out|idle timeout`):
		return timedOut
	case f.hasCode("connection_failed") || f.says(networkWords):
		return unreachable
	}
	return unknownCause
}

// limitCause says what kind of limit f is, if it is one. What matters is who ends it.
func (f failure) limitCause() cause {
	hasEnd := !f.resetAt.IsZero()
	isLimit := f.hasCode("usage_limit_reached") || f.says(usageLimitWords) || hasEnd && f.says(`limit|quota|usage`)
	isRefused := isLimit || f.httpStatus == http.StatusTooManyRequests
	isAboutMoney := f.isUnpaid() ||
		f.says(moneyWords, shortageWords) && !f.says(`max_(output_)?tokens`) ||
		!isLimit && f.says(`\b(seat|plan|subscription)\b`, `\bupgrade to\b|\bdoes(n't| not) include\b`) ||
		f.says(`\b(your|this|the) workspace\b`, `\b(limits?|quota)\b`) ||
		isRefused && f.says(moneyWords+"|"+workspaceWords)

	switch {
	case f.says(briefLimitWords) && (isRefused || f.says(`limit|quota`)):
		return throttled
	case f.says(`\brate[ _-]?limit`, workspaceWords) && !f.says(moneyWords):
		return throttled
	case isAboutMoney && !hasEnd:
		return outOfMoney
	case (isLimit || isAboutMoney) && f.says(ownersLimitWords):
		return ownersLimit
	case isLimit || isAboutMoney:
		return usageLimit
	}
	return unknownCause
}

// isUnpaid reports whether f asks for money outright.
func (f failure) isUnpaid() bool {
	return f.httpStatus == http.StatusPaymentRequired ||
		f.hasCode("billing_error") ||
		f.says(`insufficient_quota|payment required|check your plan and billing`) ||
		f.says(paymentWords, unpaidWords)
}

func (f failure) isLoginRefused() bool {
	return f.httpStatus == http.StatusUnauthorized ||
		f.httpStatus == http.StatusForbidden ||
		f.hasCode("no_credential", "authentication_failed", "authentication_error", "permission_error") ||
		f.says(logInWords) ||
		f.says(loginWords, withdrawnWords)
}
