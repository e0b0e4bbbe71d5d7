package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A Hold keeps an iteration's work on this machine until a person has looked at
// it. While there is one, no model is called, and nothing is pushed or sent.
//
// A hook places one by failing with an error that [boucle.NeedsPerson], at
// [boucle.StagePostLLM], [boucle.StagePreCommit] or [boucle.StagePostCommit]. The
// loop places one if a commit may hold a person's unfinished work.
type Hold struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Iteration is the id of the iteration that placed it.
	Iteration string `json:"iteration"`
	// Since is when.
	Since time.Time `json:"since"`
	// Reason is what that iteration failed with.
	Reason boucle.Reason `json:"reason"`
	// Detail says what a person should look at.
	Detail string `json:"detail"`
}

// add gives the hold a further cause, unless it has that one.
func (h *Hold) add(detail string) {
	if !strings.Contains(h.Detail, detail) {
		h.Detail += ". Also: " + detail
	}
}

// Hold returns the hold, or nil if there is none. One that cannot be read is still a hold.
func (l *Loop) Hold() *Hold {
	var hold *Hold
	if err := l.state.Load(layout.HoldKey, &hold); err != nil {
		return &Hold{Reason: boucle.ReasonState, Detail: "the reason for a hold cannot be read: " + err.Error()}
	}
	return hold
}

// MayPush returns an error during a [Hold], and while there are commits from a
// model call that the loop has yet to check. Call it before you push outside a run.
func (l *Loop) MayPush(ctx context.Context) error {
	if err := l.checkHold(); err != nil {
		return err
	}
	call := l.savedCall()
	if call == nil {
		return nil
	}
	r := l.newRun()
	r.openCheckouts(ctx)
	for _, t := range r.trees {
		if note := call.Trees[t.Name]; note != nil && t.repo != nil && t.repo.Head != note.Refs.Head {
			return fmt.Errorf("%s has commits from a model call that is in progress or was killed, and they have "+
				"not been checked yet: the run will push them, or else the next one", t.Dir)
		}
	}
	return nil
}

// checkHold returns an error that describes the [Hold], or nil if there is none.
func (l *Loop) checkHold() error {
	hold := l.Hold()
	if hold == nil {
		return nil
	}
	return l.holdFailure(hold.Reason, errors.New(hold.Detail))
}

// LiftHold ends the [Hold], so that the next run sends what waits. It returns the
// hold, or nil if there was none. During a run, the error wraps [boucle.ErrBusy].
func (l *Loop) LiftHold(ctx context.Context) (*Hold, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	hold := l.Hold()
	if err := l.state.Delete(layout.HoldKey); err != nil {
		return nil, err
	}
	return hold, nil
}

func (l *Loop) holdFailure(reason boucle.Reason, cause error) error {
	return &boucle.Failure{
		Reason:      reason,
		NeedsPerson: true,
		Err: fmt.Errorf("%w. The agent calls no model, and pushes and sends nothing, until a person runs %s",
			cause, l.cfg.Wording.Command("hold lift", "loop.Loop.LiftHold")),
	}
}

// placeHold saves a hold for cause, and returns the failure that tells of it.
// The fallback is the reason for a cause that names none.
func (r *run) placeHold(fallback boucle.Reason, cause error) error {
	r.held = true
	hold := &Hold{
		Iteration: r.it.ID,
		Since:     time.Now().UTC(),
		Reason:    cmp.Or(reasonOf(cause), fallback),
		Detail:    r.redact(cause.Error()),
	}
	failure := r.holdFailure(hold.Reason, cause)
	if earlier := r.Hold(); earlier != nil {
		earlier.add(hold.Detail)
		hold = earlier
	}
	if err := r.state.Save(layout.HoldKey, hold); err != nil {
		r.callStaysOpen = true
		r.tellOperator("state", err)
	}
	return failure
}

// stopIfHeld fails the iteration if there is a hold.
func (r *run) stopIfHeld(context.Context) error { return r.checkHold() }
