package serve

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop"
)

// retryAfterSeconds is what a sender is told to wait while too much waits for the agent.
const retryAfterSeconds = "60"

// A wakeReply says that a webhook is stored.
type wakeReply struct {
	Agent string `json:"agent"`
	// Waits says why no run starts at once, if that is known.
	Waits string `json:"waits,omitempty"`
}

// wake asks for a run, with the request's body as an untrusted section of its prompt.
func wake(v *visit) error {
	body, err := io.ReadAll(v.r.Body)
	if err != nil {
		return withStatus(http.StatusBadRequest, err)
	}
	err = v.Agent.Trigger(v.ctx, boucle.Section{
		// The title never changes, since the screen knows a text that a person has allowed by that too.
		Title:    "A webhook",
		Priority: boucle.PriorityHigh,
		Text:     strings.TrimSpace(textfile.Decode(body)),
	})
	if errors.Is(err, loop.ErrTriggersFull) {
		v.w.Header().Set("Retry-After", retryAfterSeconds)
		return withStatus(http.StatusTooManyRequests, err)
	}
	if err != nil {
		return withStatus(http.StatusInternalServerError, err)
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(v.w).Encode(wakeReply{Agent: v.Key, Waits: v.whyNoRunStarts()}) // the sender may have gone
	return nil
}

// whyNoRunStarts returns "" if the server can start a run once the agent is free.
func (v *visit) whyNoRunStarts() string {
	status := v.loopStatus()
	switch why := v.whyNotWoken(); {
	case why != "":
		return why
	case status.Hold != nil:
		return "held until a person lifts that"
	case status.Wait != nil:
		return status.Wait.Detail
	}
	return ""
}

// loopStatus returns as much of the status as can be read. The agent's page warns of the rest.
func (v *visit) loopStatus() loop.Status {
	l, err := v.Agent.Loop()
	if err != nil {
		return loop.Status{}
	}
	status, _ := l.Status()
	return status
}

// running returns the iteration in progress, or nil.
func (v *visit) running() *boucle.Record { return v.loopStatus().Running }
