package llm

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// defaultLimitWait is the wait after a usage limit that names no time.
	defaultLimitWait = time.Hour
	// maxLimitWait is a little more than the longest limit, which is a month.
	maxLimitWait = 32 * 24 * time.Hour

	// maxFailureBytes bounds what an error quotes of the program's message.
	maxFailureBytes = 2000
	// maxQuotedStderrBytes bounds what that message quotes of standard error.
	maxQuotedStderrBytes = 1500
)

// A failure is what a program said when it failed.
type failure struct {
	message string
	// httpStatus is the provider's, or zero if it is not known.
	httpStatus int
	// resetAt is the end of a limit, or zero. A reader sets it if the program
	// gave it apart from the message.
	resetAt time.Time
}

// noResult returns the failure of a program that exited without a result.
func noResult(exitCode int, stderr string) *failure {
	message := fmt.Sprintf("exit code %d with no result: %s", exitCode, text.Tail(stderr, maxQuotedStderrBytes))
	return &failure{message: strings.TrimSuffix(message, ": ")}
}

// says reports whether the message holds any of the phrases, which are in
// lower case. Only a failure is searched so: an answer may quote any of them.
func (f failure) says(phrases ...string) bool {
	message := strings.ToLower(strings.ReplaceAll(f.message, "’", "'"))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// isSpendingLimit recognises the cap that an account's owner has set.
func (f failure) isSpendingLimit() bool { return f.says("specified api usage limits") }

func (f failure) isOutOfCredit() bool {
	if f.says("retry in") {
		return false // a rate limit, whose message mentions billing too
	}
	return f.isSpendingLimit() || f.says("credit balance is too low", "check your plan and billing details.")
}

// isServerThrottling recognises a brief refusal that mentions the usage limit
// only to say that it is not the cause.
func (f failure) isServerThrottling() bool { return f.says("not your usage limit") }

func (f failure) isUsageLimit() bool {
	if !f.resetAt.IsZero() && f.says("limit", "quota", "usage") {
		return true
	}
	return f.says(
		"you've hit your", "usage limit", "weekly limit", "session limit", "hour limit",
		"out of extra usage", "exhausted your", "reached your daily",
	)
}

func (f failure) isOverload() bool {
	return f.httpStatus >= http.StatusInternalServerError ||
		f.says("overloaded", "at capacity", "high demand", "no capacity available", "unexpected status 5")
}

func (f failure) isRateLimit() bool {
	return f.httpStatus == http.StatusTooManyRequests || f.says("status: 429", "too many requests", "rate limit")
}

func (f failure) isRefusedLogin() bool {
	return f.httpStatus == http.StatusUnauthorized || f.says(
		"not logged in", "invalid api key", "failed to authenticate", "status 401",
		"api key not valid", "missing environment variable", "sign in again", "/login",
	)
}

// isMissingInWrapper recognises a sandbox's report that it found no program.
func (f failure) isMissingInWrapper(program string) bool {
	return f.says("execvp " + strings.ToLower(program) + ": no such file")
}

func (f failure) isPromptTooLong() bool {
	return f.says("prompt is too long", "exceeds 10mb", "context window", "exceeds the maximum")
}

func (f failure) isUnknownModel() bool {
	return f.httpStatus == http.StatusNotFound || f.says("issue with the selected model")
}

func (f failure) isOverBudget() bool { return f.says("maximum budget") }

func (f failure) isTimeout() bool { return f.says("request timed out", "idle timeout") }

// explain returns the error that tells the loop what kind of failure f is, and
// tells a person what to do. One message can fit several kinds, so the order of
// the cases matters.
func (c *CLI) explain(f failure, wording boucle.Wording) error {
	now := c.now()
	if f.resetAt.IsZero() {
		f.resetAt = resetTime(f.message, now)
	}
	message := c.Program() + ": " + text.Head(f.message, maxFailureBytes)
	quota := &boucle.QuotaError{Message: text.Line(message, maxMessageBytes), ResetAt: f.resetAt}

	switch {
	case f.isSpendingLimit() && !f.resetAt.IsZero():
		return fmt.Errorf("%w: %w; raise the spending limit to go on sooner", boucle.ErrBilling, quota)
	case f.isOutOfCredit():
		return fmt.Errorf("%w: %s; add credit to the account", boucle.ErrBilling, message)
	case f.isServerThrottling():
		return quota
	case f.isUsageLimit():
		quota.ResetAt = plausibleReset(f.resetAt, now)
		return quota
	case f.isOverload():
		return fmt.Errorf("%w: %s", boucle.ErrUnavailable, message)
	case f.isRateLimit():
		return quota
	case f.isRefusedLogin():
		return fmt.Errorf("%w: %s; %s", boucle.ErrAuth, message, c.loginAdvice(wording))
	case f.isMissingInWrapper(c.Program()):
		return c.notFoundError(c.Program())
	case f.isPromptTooLong():
		return fmt.Errorf("%s; the prompt is too long: lower %s", message, wording.Setting(setting.MaxTokens))
	case f.isUnknownModel():
		return c.unknownModelError(message, wording)
	case f.isOverBudget():
		limit := wording.Setting(setting.MaxCostUSD)
		return fmt.Errorf("%s; the work so far is kept: raise %s, or set smaller goals", message, limit)
	case f.isTimeout():
		return &boucle.Failure{Reason: boucle.ReasonTimeout, Err: errors.New(message)}
	}
	return errors.New(message)
}

// plausibleReset returns when to try again after a usage limit. A time too far
// ahead is not believed, since a wrong clock must not stop an agent for good. A
// time just past is kept, since a limit can outlast its announced end.
func plausibleReset(announced, now time.Time) time.Time {
	if announced.IsZero() || announced.Sub(now) > maxLimitWait {
		return now.Add(defaultLimitWait)
	}
	return announced
}

func (c *CLI) unknownModelError(message string, wording boucle.Wording) error {
	const format = `%s; the model %q was not found and may be retired: set %s to a current one, such as "sonnet"`
	return &boucle.Failure{
		Reason:      boucle.ReasonConfig,
		NeedsPerson: true,
		Err:         fmt.Errorf(format, message, c.opts.Model, wording.Setting(setting.Model)),
	}
}

// loginAdvice says how to log in. If the user has set an API key that the
// program was not passed, it says that first.
func (c *CLI) loginAdvice(wording boucle.Wording) string {
	logIn := c.dialect.howToLogIn(wording)
	for _, key := range c.dialect.keyVars {
		if os.Getenv(key) != "" && !c.passesEnv(key) {
			passEnv := wording.Setting(setting.PassEnv)
			return fmt.Sprintf("%s is set but was withheld: add it to %s to use it, or %s", key, passEnv, logIn)
		}
	}
	return logIn
}

func (c *CLI) passesEnv(name string) bool {
	return slices.ContainsFunc(c.opts.PassEnv, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matches
	})
}

// notFoundError says that program, which is c's or its wrapper's, is missing.
func (c *CLI) notFoundError(program string) error {
	advice := "install it, or fix PATH"
	if program == c.dialect.program && c.dialect.installCommand != "" {
		advice = fmt.Sprintf("install it with %q, or fix PATH", c.dialect.installCommand)
	}
	return fmt.Errorf("%w: %s was not found: %s", boucle.ErrUnavailable, program, advice)
}
