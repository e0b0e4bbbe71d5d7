// Package github makes GitHub clients, and words their errors.
package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
)

// A Repo is a repository on GitHub or on GitHub Enterprise.
type Repo struct{ API, Owner, Name string }

// Parse reads "owner/name" or a clone URL. Unless api is given, it follows
// from the URL's host.
func Parse(repository, api string) (Repo, error) {
	u, err := url.Parse(repository)
	if err != nil {
		u = &url.URL{}
	}
	parts := strings.Split(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), "/")
	if len(parts) < 2 {
		return Repo{}, fmt.Errorf(`%q names no GitHub repository: give "owner/name" or its https URL`, repository)
	}
	switch {
	case api != "":
	case u.Host == "" || u.Host == "github.com":
		api = "https://api.github.com"
	case strings.HasSuffix(u.Host, ".ghe.com"):
		api = "https://api." + u.Host
	default:
		api = u.Scheme + "://" + u.Host + "/api/v3"
	}
	return Repo{strings.TrimRight(api, "/"), parts[len(parts)-2], parts[len(parts)-1]}, nil
}

// Client returns a client of r's API.
func (r Repo) Client(transport http.RoundTripper) (*github.Client, error) {
	c := github.NewClient(&http.Client{Transport: transport, Timeout: time.Minute})
	var err error
	c.BaseURL, err = url.Parse(r.API + "/")
	return c, err
}

// Status returns the HTTP status in a client's error, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return e.Response.StatusCode
	}
	return 0
}

// Explain adds what to do to a client's error. Its text does not hold the
// time left on a limit, so that one outage stays one problem.
func Explain(err error) error {
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	switch status := Status(err); {
	case primary || secondary || status == http.StatusTooManyRequests:
		return errors.New("GitHub's rate limit is reached: the next run tries again; if it lasts, run less often")
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w: %w", boucle.ErrAuth, err)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: %w; grant the credential the permission that it lacks", boucle.ErrAuth, err)
	}
	return err
}
