package github

import (
	"bytes"
	"io"
	"net/http"
)

// fromCacheHeader marks a reply that GitHub has confirmed, and not sent again. The name is one that go-github knows.
const fromCacheHeader = "X-From-Cache"

// A savedReply is the last answer to a GET.
type savedReply struct {
	ETag string `json:"etag"`
	Link string `json:"link,omitempty"`
	Body string `json:"body"`
}

// conditional is a transport that asks for a page only if it has changed. A "not modified"
// does not count toward GitHub's hourly limit. An ETag holds for one token only.
type conditional struct{ next http.RoundTripper }

func (t conditional) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return t.next.RoundTrip(req)
	}
	cached := CachedAt[savedReply](req.Context(), "reply", req.URL.String())
	saved, isSaved := cached.Load()
	if isSaved && req.Header.Get("Cache-Control") != "no-cache" {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", saved.ETag)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if isSaved && resp.StatusCode == http.StatusNotModified {
		resp.Body.Close()
		resp.StatusCode = http.StatusOK
		resp.Header.Set("Link", saved.Link)
		resp.Header.Set(fromCacheHeader, "1")
		resp.Body = io.NopCloser(bytes.NewBufferString(saved.Body))
		return resp, nil
	}
	if resp.StatusCode != http.StatusOK || resp.Header.Get("ETag") == "" {
		return resp, nil
	}
	body, err := peekBody(resp)
	if err != nil {
		return nil, err
	}
	cached.Save(savedReply{ETag: resp.Header.Get("ETag"), Link: resp.Header.Get("Link"), Body: string(body)})
	return resp, nil
}

// peekBody returns a reply's body, and leaves it to be read again.
func peekBody(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(resp.Body)
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
