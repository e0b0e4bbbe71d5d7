package mcpserve

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
)

// The variables that lead a model's process to its iteration's tools.
const (
	URLVar   = "BOUCLE_MCP_URL"
	TokenVar = "BOUCLE_MCP_TOKEN"
)

// Listen serves tools on a loopback port (any, if 0) to clients that hold
// token. Tool calls run under ctx. Calling stop ends them and waits for them.
func (s Server) Listen(ctx context.Context, port int, token string) (address string, stop func(), err error) {
	ln, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return "", nil, fmt.Errorf("serve tools: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var calls sync.RWMutex // read-locked by each call in flight
	s.Tools = slices.Clone(s.Tools)
	for i, t := range s.Tools {
		s.Tools[i].Call = func(request context.Context, args json.RawMessage) (boucle.ToolResult, error) {
			calls.RLock()
			defer calls.RUnlock()
			if err := ctx.Err(); err != nil {
				return boucle.ToolResult{}, err
			}
			call, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(request, cancel)()
			return t.Call(call, args)
		}
	}
	// Built at the first request, since many calls of a model use no tool.
	build := sync.OnceValues(func() (http.Handler, error) {
		server, err := s.Build()
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}), err
	})
	srv := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && !loopback(origin) {
			http.Error(w, "foreign origin", http.StatusForbidden)
		} else if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "send the token as Authorization: Bearer", http.StatusUnauthorized)
		} else if h, err := build(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			h.ServeHTTP(w, r)
		}
	})}
	go func() { _ = srv.Serve(ln) }() // it ends only through Close
	return "http://" + ln.Addr().String() + "/mcp", func() {
		cancel()
		srv.Close()
		calls.Lock()
		defer calls.Unlock()
	}, nil
}

func loopback(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// InModel reports whether this process was started by a model at work.
func InModel() bool { return os.Getenv(URLVar) != "" }

// Call calls a tool of the iteration whose model started this process.
func Call(ctx context.Context, name string, args json.RawMessage) (boucle.ToolResult, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "boucle"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:   os.Getenv(URLVar),
		HTTPClient: &http.Client{Transport: bearer(os.Getenv(TokenVar))},
	}, nil)
	if err != nil {
		return boucle.ToolResult{}, fmt.Errorf("reach the running iteration (from a sandbox, use the %s tool): %w", name, err)
	}
	defer session.Close()
	out, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	var parts []string
	for _, c := range out.Content {
		if t, ok := c.(*mcp.TextContent); ok {
			parts = append(parts, t.Text)
		}
	}
	res := boucle.ToolResult{Text: strings.Join(parts, "\n")}
	if out.IsError {
		return boucle.ToolResult{}, errors.New(res.Text)
	}
	if data := out.Meta[dataKey]; data != nil {
		res.Data, err = json.Marshal(data)
	}
	return res, err
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}
