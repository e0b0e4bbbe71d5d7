package github

import (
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

// Explain adds what to do to a client's error.
func Explain(err error) error {
	if isRateLimit(err) {
		return ErrRateLimit
	}
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err
	}
	switch refusal.Response.StatusCode {
	case http.StatusUnauthorized:
		return fmt.Errorf("%w: %w", boucle.ErrAuth, err)
	case http.StatusForbidden:
		return fmt.Errorf("%w: %w; grant the credential the permission %s", boucle.ErrAuth, err, lacked(refusal))
	}
	return err
}

// lacked names the permission that a request needs, as in "issues:write or pull_requests:write".
func lacked(refusal *github.ErrorResponse) string {
	accepted := refusal.Response.Header.Get("X-Accepted-GitHub-Permissions")
	if accepted == "" {
		return "that it lacks"
	}
	return strings.NewReplacer("=", ":", ";", " or", ",", " and ").Replace(accepted)
}

func isRateLimit(err error) bool {
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	return primary || secondary || errors.Is(err, ErrRateLimit) || Status(err) == http.StatusTooManyRequests
}
