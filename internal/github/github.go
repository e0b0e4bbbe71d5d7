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

// requestTimeout bounds one call of the API.
const requestTimeout = time.Minute

// A Repo is a repository on GitHub or on GitHub Enterprise.
type Repo struct {
	// API is the address of the REST API, with no slash at its end.
	API string
	// Owner is the user or organisation.
	Owner string
	// Name is the repository's name, without ".git".
	Name string
}

// Parse reads "owner/name" or a clone URL. Unless api is given, it follows
// from the URL's host.
func Parse(repository, api string) (Repo, error) {
	u, err := url.Parse(repository)
	if err != nil {
		return Repo{}, notARepository(repository)
	}
	path := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	parts := strings.Split(path, "/")
	if len(parts) < 2 {
		return Repo{}, notARepository(repository)
	}
	if api == "" {
		api = defaultAPI(u)
	}
	return Repo{
		API:   strings.TrimRight(api, "/"),
		Owner: parts[len(parts)-2],
		Name:  parts[len(parts)-1],
	}, nil
}

func notARepository(repository string) error {
	return fmt.Errorf(`%q names no GitHub repository: give "owner/name" or its https URL`, repository)
}

// defaultAPI returns the address of the API that belongs to a clone URL.
func defaultAPI(clone *url.URL) string {
	switch {
	case clone.Host == "" || clone.Host == "github.com":
		return "https://api.github.com"
	case strings.HasSuffix(clone.Host, ".ghe.com"): // Enterprise Cloud
		return "https://api." + clone.Host
	default: // Enterprise Server
		return clone.Scheme + "://" + clone.Host + "/api/v3"
	}
}

// Client returns a client of r's API. A nil transport stands for the default one.
func (r Repo) Client(transport http.RoundTripper) (*github.Client, error) {
	base, err := url.Parse(r.API + "/")
	if err != nil {
		return nil, err
	}
	client := github.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout})
	client.BaseURL = base
	return client, nil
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
	if isRateLimit(err) {
		return errors.New("GitHub's rate limit is reached: the next run tries again; if it lasts, run less often")
	}
	switch Status(err) {
	case http.StatusUnauthorized:
		return fmt.Errorf("%w: %w", boucle.ErrAuth, err)
	case http.StatusForbidden:
		return fmt.Errorf("%w: %w; grant the credential the permission that it lacks", boucle.ErrAuth, err)
	}
	return err
}

func isRateLimit(err error) bool {
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	return primary || secondary || Status(err) == http.StatusTooManyRequests
}
