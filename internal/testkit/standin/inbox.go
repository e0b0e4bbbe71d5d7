package standin

import (
	"io"
	"net/http"
	"testing"
)

// An Inbox takes webhooks and pings, and keeps them until a test takes them.
type Inbox struct {
	Server
	deliveries []Delivery
}

// A Delivery is one request to an Inbox.
type Delivery struct {
	Path   string
	Body   string
	Header http.Header
}

// NewInbox starts an Inbox for the length of the test.
func NewInbox(t testing.TB) *Inbox {
	in := &Inbox{}
	in.start(t, in.receive, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		w.WriteHeader(http.StatusTooManyRequests)
	})
	return in
}

func (in *Inbox) receive(w http.ResponseWriter, r *http.Request, body []byte) {
	in.deliveries = append(in.deliveries, Delivery{Path: r.URL.Path, Body: string(body), Header: r.Header})
	_, _ = io.WriteString(w, "OK")
}

// Take returns what has come since the last call.
func (in *Inbox) Take() []Delivery {
	in.mu.Lock()
	defer in.mu.Unlock()
	deliveries := in.deliveries
	in.deliveries = nil
	return deliveries
}
