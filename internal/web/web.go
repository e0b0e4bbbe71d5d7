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

const maxReply = 32 << 20

// A Reply is an answer with any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request. Its errors never hold the address, which may be a secret.
func Do(ctx context.Context, method, address string, header http.Header, body []byte, timeout time.Duration) (Reply, error) {
	ctx, cancel := proc.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return Reply{}, errors.New("the address is not a URL: give one that starts with https://")
	}
	req.Header = header
	// A redirect would turn a POST into a GET, whose success would be a lie.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("no answer from %s: %w", req.URL.Host, e.Err)
	}
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	return Reply{resp.StatusCode, resp.Header, data}, err
}

// Unsent reports whether err shows that a request never left this machine.
func Unsent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}
