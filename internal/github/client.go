package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
)

const (
	// pageSize is the most that GitHub gives at once.
	pageSize = 100
	// maxPages keeps a list that never ends from holding up a run.
	maxPages = 100
)

// A Client calls the API about one repository. With an iteration in the context, it
// remembers replies and rate limits from run to run.
type Client struct {
	Repo
	Credential boucle.CredentialProvider
	// SkipsCache has each list read anew, as before a write that must not be repeated.
	SkipsCache bool
}

// NewClient returns a client for "owner/name" or a clone URL. The address of the API may be empty.
func NewClient(repository, api string, credential boucle.CredentialProvider) (Client, error) {
	repo, err := Parse(repository, api)
	return Client{Repo: repo, Credential: credential}, err
}

// call gives use a client that has the token, and again if GitHub refuses a token that can be renewed.
func (c Client) call(ctx context.Context, use func(*github.Client) error) error {
	client, err := c.Client(limited{next: conditional{next: http.DefaultTransport}})
	if err != nil {
		return err
	}
	var useErr error
	err = auth.Use(ctx, c.Credential, func(token boucle.Credential) error {
		useErr = Explain(use(client.WithAuthToken(token.Secret())))
		// A new token would lack the same permission, and would make every ETag useless.
		if Status(useErr) == http.StatusForbidden {
			return nil
		}
		return useErr
	})
	return cmp.Or(err, useErr)
}

func (c Client) withoutCache() Client {
	c.SkipsCache = true
	return c
}

// path returns the address of something in the repository, relative to that of the API.
func (c Client) path(parts ...string) string {
	address := "repos"
	for _, part := range append([]string{c.Owner, c.Name}, parts...) {
		address += "/" + url.PathEscape(part)
	}
	return address
}

// list reads every page of a list. Open returns the items on a page, which has the type Page.
func list[Page, Item any](
	ctx context.Context, c Client, path string, query url.Values, open func(Page) []Item,
) ([]Item, error) {
	first := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	for name, values := range query {
		first[name] = values
	}
	var all []Item
	address := path + "?" + first.Encode()
	for range maxPages {
		page, header, err := get[Page](ctx, c, address)
		// An ETag covers only the body, which stays the same when a full last page gains a successor.
		if header.Get(fromCacheHeader) != "" && len(open(page)) == pageSize && nextPage(header) == "" {
			page, header, err = get[Page](ctx, c.withoutCache(), address)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, open(page)...)
		address = nextPage(header)
		if address == "" {
			return all, nil
		}
	}
	return nil, fmt.Errorf("GitHub's list %s is over the limit of %d pages", path, maxPages)
}

// listArray is [list] for pages that are plain arrays.
func listArray[Item any](ctx context.Context, c Client, path string, query url.Values) ([]Item, error) {
	return list(ctx, c, path, query, func(page []Item) []Item { return page })
}

func get[Reply any](ctx context.Context, c Client, address string) (Reply, http.Header, error) {
	var reply Reply
	var header http.Header
	err := c.call(ctx, func(client *github.Client) error {
		req, err := client.NewRequest(http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		if c.SkipsCache {
			req.Header.Set("Cache-Control", "no-cache")
		}
		resp, err := client.Do(ctx, req, &reply)
		if err != nil {
			return err
		}
		header = resp.Header
		return nil
	})
	return reply, header, err
}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// nextPage returns the address that GitHub gives, since some lists go by cursors and not by numbers.
func nextPage(header http.Header) string {
	if match := nextLink.FindStringSubmatch(header.Get("Link")); match != nil {
		return match[1]
	}
	return ""
}
