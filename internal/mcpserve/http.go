package mcpserve

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
)

// headerTimeout is how long a client may take to send a request's headers.
const headerTimeout = 10 * time.Second

// Listen serves the tools on a loopback port (any, if 0) to clients that hold
// token. Tool calls run under ctx. It returns the server's URL, and a function
// that stops the server, ends the calls in flight and waits for them.
func (s Server) Listen(ctx context.Context, port int, token string) (string, func(), error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return "", nil, fmt.Errorf("serve tools: %w", err)
	}

	ctx, cancel := context.WithCancel(ctx)
	var calls callGroup
	tools := s.enforcedTools()
	for i, t := range tools {
		tools[i] = calls.track(ctx, t)
	}
	server := &http.Server{
		ReadHeaderTimeout: headerTimeout,
		Handler:           requireLocalToken(token, s.lazyHandler(tools)),
	}
	go func() { _ = server.Serve(listener) }() // Serve ends only through Close

	stop := func() {
		cancel()
		server.Close()
		calls.wait()
	}
	return "http://" + listener.Addr().String() + "/mcp", stop, nil
}

// A callGroup knows which tool calls are in flight. Each call holds a read
// lock, since a sync.WaitGroup would not let a call arrive during the wait.
type callGroup struct{ inFlight sync.RWMutex }

// track returns t, changed so that its calls belong to g and run under ctx,
// which carries the iteration. A call also ends when its client gives up.
func (g *callGroup) track(ctx context.Context, t boucle.Tool) boucle.Tool {
	tracked := t
	tracked.Call = func(requestCtx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		g.inFlight.RLock()
		defer g.inFlight.RUnlock()
		if err := ctx.Err(); err != nil {
			return boucle.ToolResult{}, err
		}
		callCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		stopWatching := context.AfterFunc(requestCtx, cancel)
		defer stopWatching()
		return t.Call(callCtx, args)
	}
	return tracked
}

// wait returns once the calls that are in flight have returned.
func (g *callGroup) wait() {
	g.inFlight.Lock()
	defer g.inFlight.Unlock()
}

// lazyHandler builds the MCP server at the first request, since many calls of
// a model use no tool.
func (s Server) lazyHandler(tools []boucle.Tool) http.HandlerFunc {
	build := sync.OnceValues(func() (http.Handler, error) {
		server, err := s.build(tools)
		if err != nil {
			return nil, err
		}
		serverFor := func(*http.Request) *mcp.Server { return server }
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
		return mcp.NewStreamableHTTPHandler(serverFor, options), nil
	})
	return func(w http.ResponseWriter, r *http.Request) {
		handler, err := build()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		handler.ServeHTTP(w, r)
	}
}

// requireLocalToken passes on only requests that hold the token, and that no
// web page from another machine has made.
func requireLocalToken(token string, next http.Handler) http.HandlerFunc {
	want := []byte("Bearer " + token)
	return func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && !isLoopback(origin) {
			http.Error(w, "foreign origin", http.StatusForbidden)
			return
		}
		got := []byte(r.Header.Get("Authorization"))
		if subtle.ConstantTimeCompare(got, want) != 1 {
			http.Error(w, "send the token as Authorization: Bearer", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func isLoopback(origin string) bool {
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}
