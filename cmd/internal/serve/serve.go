// Package serve is the command "serve": one web page for all of a user's agents, and
// the waking of those agents. It asks of them only what package agent offers to everyone.
package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/boucle-go/boucle/loop/agent"
)

const (
	// headerTimeout is how long a client may take to send a request's headers.
	headerTimeout = 10 * time.Second
	// maxBodyMiB bounds a form, and the body of a webhook.
	maxBodyMiB = 1
)

// Options say what a [Server] serves, and to whom.
type Options struct {
	// Agent is used each time that an agent is opened. Its Program is required.
	Agent agent.Options
	// Dirs are agent folders to serve, also if they have never run.
	Dirs []string
	// OnlyDirs leaves out the user's other agents.
	OnlyDirs bool
	// KeepInterval also runs each agent at its interval.
	KeepInterval bool
	// Token is what a client has to show.
	Token string
	// Log is told of the runs that the server starts, and of trouble.
	Log *slog.Logger
}

// A Server answers for the agents. All that it keeps is a cache: what a person does through it is
// stored by the agent, just as from a terminal, so it may be killed at any time.
type Server struct {
	opts   Options
	roster *roster
	pages  pageSet
	totals totalsCache
	// started is before anyone had the link, so all that is done through that wakes its agent.
	started time.Time
}

// New returns a server, which has found the agents. It fails if one of opts.Dirs is no agent folder.
func New(opts Options) (*Server, error) {
	pages, err := parsePages()
	if err != nil {
		return nil, err
	}
	roster, err := newRoster(opts)
	if err != nil {
		return nil, err
	}
	return &Server{opts: opts, roster: roster, pages: pages, started: time.Now()}, nil
}

// Serve answers requests and wakes the agents, until ctx ends. It then stops the runs that it
// has started, which keep their work, and returns once those have ended.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	var waking sync.WaitGroup
	defer waking.Wait()
	defer cancel()
	waking.Go(func() { s.wakeAgents(ctx) })

	server := &http.Server{
		Handler:           s.Handler(),
		ReadHeaderTimeout: headerTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler returns the pages and the actions. It wakes no agent by itself.
func (s *Server) Handler() http.Handler {
	static, _ := fs.Sub(files, "static") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.StripPrefix("/static/", http.FileServerFS(static)))
	mux.HandleFunc("GET /static/parts.css", servePartsStyle)
	mux.HandleFunc("GET /{$}", s.handle(s.showHome))
	mux.HandleFunc("GET /events", s.streamChangesOfAll)
	mux.HandleFunc("GET /metrics", s.showMetrics)

	for pattern, handler := range map[string]func(*visit) error{
		"GET /agents/{agent}":                            s.showAgent,
		"GET /agents/{agent}/events":                     streamChanges,
		"GET /agents/{agent}/inbox":                      s.showItem,
		"GET /agents/{agent}/task":                       s.showTask,
		"GET /agents/{agent}/iterations":                 s.showIterations,
		"GET /agents/{agent}/iterations/{id}":            s.showIteration,
		"GET /agents/{agent}/iterations/{id}/live":       streamIteration,
		"GET /agents/{agent}/iterations/{id}/diff":       s.showDiff,
		"GET /agents/{agent}/iterations/{id}/transcript": s.showTranscript,
		"GET /agents/{agent}/memory":                     s.showMemory,
		"GET /agents/{agent}/note":                       s.showNote,

		"POST /agents/{agent}/inbox":    decide,
		"POST /agents/{agent}/tell":     tell,
		"POST /agents/{agent}/withdraw": withdraw,
		"POST /agents/{agent}/tasks":    addTask,
		"POST /agents/{agent}/pause":    pause,
		"POST /agents/{agent}/resume":   resume,
		"POST /agents/{agent}/stop":     stop,
		"POST /agents/{agent}/run":      runNow,
		"POST /agents/{agent}/wake":     wake,
	} {
		mux.HandleFunc(pattern, s.handle(s.withAgent(handler)))
	}
	return s.guard(http.MaxBytesHandler(mux, maxBodyMiB<<20))
}
