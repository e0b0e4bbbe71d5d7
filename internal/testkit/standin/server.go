// Package standin has loopback servers that play the services and the models'
// endpoints in tests. Each enforces the rules that its vendor documents.
package standin

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// A Fault is how a request goes wrong.
type Fault int

// The faults.
const (
	None      Fault = iota
	Down            // a gateway answers 503, and nothing happens
	Lost            // it happens, and the connection drops before the reply
	RateLimit       // the service's own refusal
)

// A Server is what every stand-in shares. It handles one request at a time.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	fault    func(*http.Request, []byte) Fault
	requests int
}

type object = map[string]any

type handler func(w http.ResponseWriter, r *http.Request, body []byte)

func (s *Server) start(t testing.TB, handle, limited handler) {
	s.t = t
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client was killed
		}
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		reply, fault := httptest.NewRecorder(), None
		s.Do(func() {
			if s.requests++; s.fault != nil {
				fault = s.fault(r, body)
			}
			switch fault {
			case Down:
				http.Error(reply, "<html>Service Unavailable</html>", http.StatusServiceUnavailable)
			case RateLimit:
				limited(reply, r, body)
			default:
				handle(reply, r, body)
			}
		})
		if fault == Lost {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
}

// Do calls f between two requests, so that it may use a stand-in's fields.
func (s *Server) Do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Inject has f choose each request's fault from now on.
func (s *Server) Inject(f func(r *http.Request, body []byte) Fault) { s.Do(func() { s.fault = f }) }

// Fail gives every request that fault from now on.
func (s *Server) Fail(f Fault) { s.Inject(func(*http.Request, []byte) Fault { return f }) }

// FailOnce gives that fault to the next request whose path or body holds part.
func (s *Server) FailOnce(part string, f Fault) {
	s.Inject(func(r *http.Request, body []byte) (now Fault) {
		if bytes.Contains(append([]byte(r.URL.Path), body...), []byte(part)) {
			now, f = f, None
		}
		return now
	})
}

// Requests counts those so far.
func (s *Server) Requests() (n int) {
	s.Do(func() { n = s.requests })
	return n
}

func answer(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

// An Inbox takes webhooks and pings.
type Inbox struct {
	Server
	got []Delivery
}

// A Delivery is one request to an Inbox.
type Delivery struct {
	Path, Body string
	Header     http.Header
}

// NewInbox starts one.
func NewInbox(t testing.TB) *Inbox {
	in := &Inbox{}
	in.start(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		in.got = append(in.got, Delivery{r.URL.Path, string(body), r.Header})
		_, _ = io.WriteString(w, "OK")
	}, func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusTooManyRequests) })
	return in
}

// Take returns what has come since the last call.
func (in *Inbox) Take() (got []Delivery) {
	in.Do(func() { got, in.got = in.got, nil })
	return got
}
