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
	"github.com/boucle-go/boucle/internal/text"
)

// unknownReset is the wait after a usage limit that names no time.
const unknownReset = time.Hour

// A failure is what a program said when it failed.
type failure struct {
	message string
	status  int       // HTTP, if known
	resetAt time.Time // if known other than from the message
}

func unfinished(exit int, stderr string) *failure {
	return &failure{message: strings.TrimSuffix(fmt.Sprintf("exit code %d with no result: %s", exit, text.Tail(stderr, 1500)), ": ")}
}

// explain classifies f by its status and wording, and adds what to do. Only a
// failure's message comes here: an answer may quote any of these words.
func (c *CLI) explain(f failure, now time.Time) error {
	said := strings.ToLower(strings.ReplaceAll(f.message, "’", "'"))
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(said, p) })
	}
	message := c.Program() + ": " + text.Head(f.message, 2000)
	if f.resetAt.IsZero() {
		f.resetAt = resetTime(f.message, now)
	}
	quota := &boucle.QuotaError{Message: text.Line(message, 500), ResetAt: f.resetAt}

	switch {
	case has("specified api usage limits") && !f.resetAt.IsZero():
		return fmt.Errorf("%w: %w; raise the spending limit to go on sooner", boucle.ErrBilling, quota)
	case has("specified api usage limits", "credit balance is too low", "check your plan and billing details.") && !has("retry in"):
		return fmt.Errorf("%w: %s; add credit to the account", boucle.ErrBilling, message)
	case has("not your usage limit"):
		return quota
	case !f.resetAt.IsZero() && has("limit", "quota", "usage") || has("you've hit your", "usage limit", "weekly limit", "session limit", "hour limit", "out of extra usage", "exhausted your", "reached your daily"):
		// A limit can outlast its announced end, and a wrong clock must not stop an agent for good.
		if wait := f.resetAt.Sub(now); f.resetAt.IsZero() || wait > 32*24*time.Hour {
			quota.ResetAt = now.Add(unknownReset)
		}
		return quota
	case f.status >= 500 || has("overloaded", "at capacity", "high demand", "no capacity available", "unexpected status 5"):
		return fmt.Errorf("%w: %s", boucle.ErrUnavailable, message)
	case f.status == http.StatusTooManyRequests || has("status: 429", "too many requests", "rate limit"):
		return quota
	case f.status == http.StatusUnauthorized || has("not logged in", "invalid api key", "failed to authenticate", "status 401", "api key not valid", "missing environment variable", "sign in again", "/login"):
		return fmt.Errorf("%w: %s; %s", boucle.ErrAuth, message, c.loginAdvice())
	case has("execvp " + strings.ToLower(c.Program()) + ": no such file"):
		return c.missing(c.Program())
	case has("prompt is too long", "exceeds 10mb", "context window", "exceeds the maximum"):
		return fmt.Errorf("%s; the prompt is too long: lower [loop] max_tokens", message)
	case f.status == http.StatusNotFound || has("issue with the selected model"):
		return &boucle.Failure{Reason: boucle.ReasonConfig, NeedsPerson: true, Err: fmt.Errorf(
			`%s; the model %q was not found and may be retired: set [agent] model to a current one, such as "sonnet"`, message, c.opts.Model)}
	case has("maximum budget"):
		return fmt.Errorf("%s; the work so far is kept: raise [budget] iteration_usd, or set smaller goals", message)
	case has("request timed out", "idle timeout"):
		return &boucle.Failure{Reason: boucle.ReasonTimeout, Err: errors.New(message)}
	}
	return errors.New(message)
}

func (c *CLI) loginAdvice() string {
	for _, key := range c.dialect.keys {
		passed := slices.ContainsFunc(c.opts.PassEnv, func(pattern string) bool {
			ok, _ := path.Match(pattern, key)
			return ok
		})
		if os.Getenv(key) != "" && !passed {
			return fmt.Sprintf("%s is set but was withheld: add it to [llm] pass_env to use it, or %s", key, c.dialect.login)
		}
	}
	return c.dialect.login
}

func (c *CLI) missing(program string) error {
	advice := "install it, or mend PATH"
	if program == c.dialect.program && c.dialect.install != "" {
		advice = fmt.Sprintf("install it with %q, or mend PATH", c.dialect.install)
	}
	return fmt.Errorf("%w: %s was not found: %s", boucle.ErrUnavailable, program, advice)
}
