package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
)

// ErrRateLimit means that a request was not carried out. Its text does not hold the time left
// on the limit, so that one outage stays one problem.
var ErrRateLimit = errors.New(
	"GitHub's rate limit is reached: the first run after its end tries again; if that is common, run less often")

// Status returns the HTTP status in a client's error, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return e.Response.StatusCode
	}
	return 0
}

// IsGone reports whether an error says that there is no such thing, or none that the token may see.
func IsGone(err error) bool {
	return Status(err) == http.StatusNotFound || Status(err) == http.StatusGone
}

// IsReadOnly reports whether an error says that a conversation is locked, or its repository archived.
func IsReadOnly(err error) bool {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || refusal.Response.StatusCode != http.StatusForbidden {
		return false
	}
	return strings.Contains(refusal.Message, " locked") || strings.Contains(refusal.Message, " archived")
}

// Explain adds what to do to a client's error.
func Explain(err error) error {
	if isRateLimit(err) {
		return ErrRateLimit
	}
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err
	}
	err = worded{refusal}
	switch status := refusal.Response.StatusCode; {
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w: %w", boucle.ErrAuth, err)
	case status == http.StatusForbidden && !IsReadOnly(err):
		return fmt.Errorf("%w: %w; grant the credential the permission %s", boucle.ErrAuth, err, lacked(refusal))
	}
	return err
}

// A worded is a refusal, with a text that is meant for a person.
type worded struct{ refusal *github.ErrorResponse }

func (w worded) Unwrap() error { return w.refusal }

func (w worded) Error() string {
	resp := w.refusal.Response
	words := []string{cmp.Or(w.refusal.Message, http.StatusText(resp.StatusCode))}
	for _, detail := range w.refusal.Errors {
		words = append(words, cmp.Or(detail.Message, detail.Field+" is "+detail.Code))
	}
	return fmt.Sprintf("%s answers %d to %s %s: %s", resp.Request.URL.Host, resp.StatusCode,
		resp.Request.Method, resp.Request.URL.Path, strings.Join(words, ": "))
}

// lacked names the permission that a request needs, as in "issues:write or pull_requests:write".
func lacked(refusal *github.ErrorResponse) string {
	accepted := refusal.Response.Header.Get("X-Accepted-GitHub-Permissions")
	if accepted == "" {
		return "that it lacks"
	}
	names := strings.NewReplacer("=", ":", ";", " or", ",", " and ").Replace(accepted)
	if names == "checks:read" && strings.Contains(refusal.Message, "personal access token") {
		return names + ", which a fine-grained token cannot have: use a GitHub App or a classic token"
	}
	return names
}

func isRateLimit(err error) bool {
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	return primary || secondary || errors.Is(err, ErrRateLimit) || Status(err) == http.StatusTooManyRequests
}
