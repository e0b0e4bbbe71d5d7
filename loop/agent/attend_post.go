package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/lock"
)

// attendance is what an attendant tells [Agent.Status]. It counts only while its lock is held.
type attendance struct {
	KeepsInterval bool `json:"keeps_interval"`
}

// attendance returns what an attendant does for the agent, and whether there is one.
func (a *Agent) attendance() (attendance, bool) {
	var current attendance
	if !lock.IsHeld(a.attendLock()) {
		return current, false
	}
	_ = a.localState().Load(layout.AttendantKey, &current) // the next run reports damage
	return current, true
}

func (a *Agent) attendLock() string { return filepath.Join(a.localState().Dir(), layout.AttendLock) }

// takePost reports whether this is the agent's attendant, and makes it that if there is none.
func (at *attendant) takePost(ctx context.Context) bool {
	a := at.agent
	if at.post != nil && at.postFile == a.attendLock() && !isGone(at.postFile) {
		return true
	}
	at.leave() // a lock in a state folder that has been deleted keeps no one out
	if isGone(a.Config.Dir) {
		return false // its state folder is not to be made again
	}
	if lock.IsHeld(a.attendLock()) {
		at.warn(errors.New("another process wakes this agent, so this one waits for that to end"))
		return false
	}
	a.claimState()
	if err := os.MkdirAll(a.localState().Dir(), 0o700); err != nil {
		at.warn(err)
		return false
	}
	post, err := lock.Try(a.attendLock())
	if err != nil {
		return false // a probe may have been in the way
	}
	at.post = post
	at.postFile = a.attendLock()
	at.seen = keysOf(slices.DeleteFunc(a.news(ctx), func(item newsItem) bool { return item.given.After(at.since) }))
	at.warn(a.localState().Save(layout.AttendantKey, attendance{KeepsInterval: at.opts.KeepInterval}))
	return true
}

func (at *attendant) leave() {
	at.listener.stop()
	if at.post != nil {
		at.post.Release()
	}
	at.listener = nil
	at.post = nil
}
