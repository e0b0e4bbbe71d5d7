// Package web makes the one kind of HTTP call that the service clients need.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
)

// maxReplyBytes is how much of a reply's body is read.
const maxReplyBytes = 32 << 20

// A Reply is an answer with any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request. Its errors never hold the address, which may be a secret.
// If the body of the reply breaks off, Do returns what came beside the error.
func Do(
	ctx context.Context,
	method, address string,
	header http.Header,
	body []byte,
	timeout time.Duration,
) (Reply, error) {
	ctx, cancel := proc.WithTimeout(ctx, timeout)
	defer cancel()
	resp, err := Open(ctx, method, address, header, body)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: data}, err
}

// Open is like [Do] for a reply that is read as it comes. The caller closes its body.
func Open(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return nil, errors.New("the address is not a URL: give one that starts with https://")
	}
	req.Header = header

	client := http.Client{CheckRedirect: neverRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutAddress(err, req.URL.Host)
	}
	return resp, nil
}

// neverRedirect hands a redirect back as the reply. Following it would turn a
// POST into a GET, whose success would be a lie.
func neverRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// withoutAddress replaces the address in an HTTP client's error with its host.
func withoutAddress(err error, host string) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from %s: %w", host, urlErr.Err)
	}
	return err
}

// Unsent reports whether err shows that a request never left this machine.
func Unsent(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "dial"
}
