package serve

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// changePoll is how often a stream looks whether its page is out of date.
	changePoll = 500 * time.Millisecond
	// maxPageAge is when a page counts as out of date anyway. An agent becomes overdue by doing nothing.
	maxPageAge = 30 * time.Second
	// maxLiveLine bounds a line of a running iteration.
	maxLiveLine = 2000
)

// A stream sends server-sent events. Its errors are ignored, since the request's context ends
// when the browser has gone.
type stream struct{ w http.ResponseWriter }

func newStream(w http.ResponseWriter) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	s := stream{w: w}
	s.write("retry: 2000\n\n")
	return s
}

// send takes data of one line. No line break in it can start another event.
func (s stream) send(event, data string) {
	s.write(fmt.Sprintf("event: %s\ndata: %s\n\n", event, text.Line(data, maxLiveLine)))
}

func (s stream) write(lines string) {
	fmt.Fprint(s.w, lines)
	_ = http.NewResponseController(s.w).Flush()
}

// stampOf returns a word that changes whenever a page about these agents does.
func stampOf(members []member) string {
	hash := sha256.New()
	for _, m := range members {
		fmt.Fprintln(hash, m.Key)
		if m.Agent != nil {
			fmt.Fprintln(hash, m.Agent.Changed().UnixNano())
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// events returns the address of the stream for a page about the agent. Call it before reading
// what the page shows, so that no change is missed.
func (v *visit) events() string { return v.Path() + "/events?seen=" + stampOf([]member{v.member}) }

func (s *Server) streamChangesOfAll(w http.ResponseWriter, r *http.Request) {
	sendChanges(w, r, s.roster.current)
}

func streamChanges(v *visit) error {
	sendChanges(v.w, v.r, func() []member { return []member{v.member} })
	return nil
}

// sendChanges tells a page each time that it is out of date. The page then fetches itself again.
func sendChanges(w http.ResponseWriter, r *http.Request, members func() []member) {
	events := newStream(w)
	seen := r.URL.Query().Get("seen")
	sent := time.Now()
	for {
		if stamp := stampOf(members()); stamp != seen || time.Since(sent) > maxPageAge {
			events.send("changed", stamp)
			seen = stamp
			sent = time.Now()
		}
		if !pace.Sleep(r.Context(), changePoll) {
			return
		}
	}
}

// streamIteration sends what the model does in an iteration, from its start.
func streamIteration(v *visit) error {
	events := newStream(v.w)
	err := v.Agent.Follow(v.ctx, v.r.PathValue("id"), func(line string) { events.send("line", line) })
	if err != nil {
		events.send("line", err.Error())
	}
	events.send("end", "ended")
	return nil
}
