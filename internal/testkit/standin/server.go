// Package standin has loopback servers that play the services and the models'
// endpoints in tests. Each enforces the rules that its vendor documents.
//
// They also work in a test that runs on a fake clock. See [Clock].
package standin

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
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

// A Server is what every stand-in shares. It handles one request at a time,
// under a lock that also guards the fields of the stand-in that embeds it. A
// test takes that lock with Do.
type Server struct {
	// URL is the server's address, without a final slash.
	URL string

	t           testing.TB
	clock       *Clock // nil in real time
	handle      handler
	rateLimited handler
	// linger, if set, may keep a request waiting before it is handled. It runs without the lock.
	linger func(r *http.Request, body []byte)

	mu          sync.Mutex
	chooseFault func(*http.Request, []byte) Fault
	requests    int
	stopped     bool
}

// An object is a JSON object.
type object = map[string]any

// A handler answers a request whose body has been read. It runs under the lock.
type handler func(w http.ResponseWriter, r *http.Request, body []byte)

// start serves until the test ends. A request that is given the fault
// RateLimit goes to rateLimited instead of handle.
func (s *Server) start(t testing.TB, handle, rateLimited handler) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.URL = "http://" + listener.Addr().String()
	s.t = t
	s.clock = FakeClock(t)
	s.handle = handle
	s.rateLimited = rateLimited

	// This is not an httptest.Server, whose Close also closes the connections
	// of http.DefaultTransport, which may be in another test's bubble.
	server := &http.Server{Handler: http.HandlerFunc(s.serve)}
	if s.clock != nil {
		// A client's idle connection has a goroutine that waits on its
		// socket, which would stop the fake clock.
		server.SetKeepAlivesEnabled(false)
	}
	outsideBubble(func() {
		go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	})
	t.Cleanup(func() {
		outsideBubble(func() { _ = server.Close() })
		s.Do(func() { s.stopped = true })
	})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was killed
	}
	// A handler may read the body again, to parse a form or to pass it on.
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil

	if s.linger != nil {
		s.linger(r, body)
	}
	reply := httptest.NewRecorder()
	fault := s.dispatch(reply, r, body)
	if fault == Lost {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may have gone
}

// dispatch chooses the request's fault, answers to match, and returns the fault.
func (s *Server) dispatch(w http.ResponseWriter, r *http.Request, body []byte) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return Lost // a handler must not report to a test that has ended
	}
	s.requests++
	fault := None
	if s.chooseFault != nil {
		fault = s.chooseFault(r, body)
	}
	switch fault {
	case Down:
		http.Error(w, "<html>Service Unavailable</html>", http.StatusServiceUnavailable)
	case RateLimit:
		s.rateLimited(w, r, body)
	default:
		s.handle(w, r, body)
	}
	return fault
}

// Do calls f between two requests, so that it may use a stand-in's fields.
func (s *Server) Do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Inject has f choose each request's fault from now on. The server calls f, so
// f sees the real time even in a test on a fake clock.
func (s *Server) Inject(f func(r *http.Request, body []byte) Fault) {
	s.Do(func() { s.chooseFault = f })
}

// Fail gives every request that fault from now on.
func (s *Server) Fail(f Fault) {
	s.Inject(func(*http.Request, []byte) Fault { return f })
}

// FailOnce gives that fault to the next request whose path or body holds part.
func (s *Server) FailOnce(part string, f Fault) {
	failed := false
	s.Inject(func(r *http.Request, body []byte) Fault {
		if failed || !strings.Contains(r.URL.Path+string(body), part) {
			return None
		}
		failed = true
		return f
	})
}

// Requests returns how many requests have come so far.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// answer replies with v as JSON.
func answer(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // w is a recorder, which does not fail
}
