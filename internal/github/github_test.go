package github_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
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
