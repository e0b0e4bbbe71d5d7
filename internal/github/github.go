// Package github reads and writes GitHub's issues, pull requests and checks. It asks
// conditionally, keeps to the rate limits, words the errors, and makes a model's text safe to post.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

const (
	// requestTimeout bounds one call of the API.
	requestTimeout = time.Minute
	// maxRedirects leaves room for a repository and an issue that have both moved.
	maxRedirects = 3
)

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

// String returns "owner/name".
func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Client returns a client of r's API, which reaches no other host. A nil transport stands for the default one.
func (r Repo) Client(transport http.RoundTripper) (*github.Client, error) {
	base, err := url.Parse(r.API + "/")
	if err != nil {
		return nil, err
	}
	client := github.NewClient(&http.Client{
		Transport:     oneHost{api: base, next: cmp.Or(transport, http.DefaultTransport)},
		CheckRedirect: keepMethod,
		Timeout:       requestTimeout,
	})
	client.BaseURL = base
	return client, nil
}

// oneHost is a transport that keeps a token from following a redirect or a link to another host.
type oneHost struct {
	api  *url.URL
	next http.RoundTripper
}

func (t oneHost) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != t.api.Scheme || !strings.EqualFold(req.URL.Host, t.api.Host) {
		return nil, fmt.Errorf("%s points to %s://%s, which gets no token: if the API is there now, set its address",
			t.api.Host, req.URL.Scheme, req.URL.Host)
	}
	return t.next.RoundTrip(req)
}

// keepMethod refuses a redirect that would turn a POST into a GET, whose success would be a lie.
func keepMethod(req *http.Request, via []*http.Request) error {
	if req.Method != via[0].Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
