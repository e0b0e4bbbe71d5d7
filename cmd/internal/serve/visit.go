package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop/agent"
)

// A visit is one request, and the agent that it is about, if it is about one.
type visit struct {
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request
	// member has the agent as its folder was when the request came.
	member
}

// A statusError says with which status code a request has failed.
type statusError struct {
	error
	code int
}

func (e statusError) Unwrap() error { return e.error }

// withStatus returns nil if err is nil.
func withStatus(code int, err error) error {
	if err == nil {
		return nil
	}
	return statusError{error: err, code: code}
}

// handle answers an error of the handler's with a page, or for a program with a line of text.
func (s *Server) handle(handler func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{ctx: r.Context(), w: w, r: r}
		err := handler(v)
		if err == nil {
			return
		}
		code := statusOf(r, err)
		if code == http.StatusRequestEntityTooLarge {
			err = fmt.Errorf("the request is over the limit of %d MiB", maxBodyMiB)
		}
		message := secret.Redact(err.Error(), []string{s.opts.Token})
		if !strings.Contains(r.Header.Get("Accept"), "text/html") {
			http.Error(w, message, code)
			return
		}
		if err := s.showError(v, code, message); err != nil {
			http.Error(w, message, code)
		}
	}
}

// statusOf takes an agent's refusal of an action for the client's mistake.
func statusOf(r *http.Request, err error) int {
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if known, ok := errors.AsType[statusError](err); ok {
		return known.code
	}
	if r.Method == http.MethodPost {
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}

// withAgent opens the agent that the path names.
func (s *Server) withAgent(handler func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		m, err := s.roster.open(v.r.PathValue("agent"))
		if err != nil {
			return err
		}
		v.member = m
		if m.Agent.Memory != nil {
			defer m.Agent.Memory.Close()
		}
		return handler(v)
	}
}

// readForm has to come before any use of r.PostForm.
func (v *visit) readForm() error { return withStatus(http.StatusBadRequest, v.r.ParseForm()) }

// before returns the time before which the page is to start, or zero for the latest.
func (v *visit) before() (time.Time, error) {
	given := v.r.URL.Query().Get("before")
	if given == "" {
		return time.Time{}, nil
	}
	end, err := time.Parse(time.RFC3339Nano, given)
	if err != nil {
		return time.Time{}, withStatus(http.StatusBadRequest, errors.New(`"before" is no time in RFC 3339`))
	}
	return end, nil
}

// history returns up to limit iterations before end, newest first, and whether there are older ones.
func (v *visit) history(end time.Time, limit int) (records []boucle.Record, hasMore bool) {
	records = v.Agent.History(agent.HistoryOptions{Before: end, Limit: limit + 1})
	return records[:min(len(records), limit)], len(records) > limit
}
