package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestParse(t *testing.T) {
	tests := []struct{ repository, api, wantAPI string }{
		{"acme/site", "", "https://api.github.com"},
		{"https://github.com/acme/site.git/", "", "https://api.github.com"},
		{"https://acme.ghe.com/acme/site", "", "https://api.acme.ghe.com"},
		{"https://git.example.com/acme/site.git", "", "https://git.example.com/api/v3"},
		{"acme/site", "https://example.com/api/", "https://example.com/api"},
	}
	for _, test := range tests {
		repo, err := github.Parse(test.repository, test.api)
		testenv.Must(t, err)
		testenv.Equal(t, test.repository, repo, github.Repo{API: test.wantAPI, Owner: "acme", Name: "site"})
	}
	for _, repository := range []string{"", "site", "git@github.com:acme/site.git"} {
		_, err := github.Parse(repository, "")
		testenv.Fails(t, err, "names no GitHub repository")
	}
}

func TestExplain(t *testing.T) {
	refusal := func(status int) error {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		return &gh.ErrorResponse{Response: &http.Response{StatusCode: status, Request: request}}
	}

	limits := []error{&gh.RateLimitError{}, &gh.AbuseRateLimitError{}, refusal(http.StatusTooManyRequests)}
	for _, limit := range limits {
		testenv.Fails(t, github.Explain(limit), "rate limit is reached")
	}
	needsLogin := map[int]bool{http.StatusUnauthorized: true, http.StatusForbidden: true, http.StatusNotFound: false}
	for status, want := range needsLogin {
		explained := github.Explain(refusal(status))
		testenv.Equal(t, http.StatusText(status), errors.Is(explained, boucle.ErrAuth), want)
		testenv.Equal(t, "status", github.Status(explained), status)
	}
	testenv.Must(t, github.Explain(nil))
}

func TestATokenStaysWithTheAPIsHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host was asked for %s", r.URL)
	}))
	defer elsewhere.Close()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			http.Redirect(w, r, "/repos/acme/site/issues/2/comments", http.StatusMovedPermanently)
		case strings.HasSuffix(r.URL.Path, "/comments"):
			w.Header().Set("Link", "<"+elsewhere.URL+`/page>; rel="next"`)
			fmt.Fprint(w, "[]")
		default:
			http.Redirect(w, r, elsewhere.URL+"/moved", http.StatusMovedPermanently)
		}
	}))
	defer api.Close()
	t.Setenv("TOKEN", "a-made-up-token")
	client, err := github.NewClient("acme/site", api.URL, credentials.Env("TOKEN"))
	testenv.Must(t, err)

	_, err = client.Comments(t.Context(), 1)
	testenv.Fails(t, err, "gets no token")
	_, err = client.About(t.Context())
	testenv.Fails(t, err, "gets no token")
	_, err = client.FailingLog(t.Context(), 1)
	testenv.Fails(t, err, "gets no token")
	// A POST that became a GET would seem to have succeeded.
	_, err = client.Comment(t.Context(), 1, "Hello.")
	testenv.Equal(t, "the status", github.Status(err), http.StatusMovedPermanently)
}
