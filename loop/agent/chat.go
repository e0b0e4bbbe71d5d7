package agent

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop"
)

// exchangeWithChat lets what a person has said in the chat take effect, outside a run. Trouble
// with the chat is only logged, since each run reports it.
func (a *Agent) exchangeWithChat(ctx context.Context) {
	if a.Inbox == nil || a.Inbox.Chat == nil || a.RequirePerson(ctx) != nil {
		return
	}
	ctx, it := a.standIn(ctx)
	if err := a.Inbox.Exchange(ctx, it); err != nil {
		it.Logger.Warn(err.Error())
	}
}

// isOnlyStarting reports whether the running iteration is this process's, and has yet to
// begin its work. What it fetches from the chat then was said before it started.
func isOnlyStarting(status loop.Status) bool {
	return status.Running != nil && status.PID == os.Getpid() && status.Step == layout.FirstStep
}

func (a *Agent) statusForChat(ctx context.Context, _ string) (string, error) {
	const maxLine, maxItems = 200, 10
	s := a.Status(ctx)
	if isOnlyStarting(s.Status) {
		s.Running = nil
		s.Health = a.health(ctx, s.Status, Plan{Since: time.Now()})
	}
	lines := []string{s.Agent + " is " + s.Summary()}
	if s.Running != nil {
		lines = append(lines, fmt.Sprintf("Now: %s, since %s", s.Step, humantime.Relative(s.StepSince)))
	}
	if s.Last != nil {
		lines = append(lines, fmt.Sprintf("Last run: %s, %s: %s",
			humantime.Relative(s.Last.Started), history.Outcome(*s.Last), history.Gist(*s.Last, maxLine)))
	}
	lines = append(lines, "Spent today: "+history.Cost(s.Today), fmt.Sprintf("Waiting for you: %d", s.Inbox))
	items, _ := a.Waiting(ctx) // what can be read of them is enough
	for _, item := range items[:min(len(items), maxItems)] {
		lines = append(lines, fmt.Sprintf("- %s: %s", item.Kind, text.Line(item.Text, maxLine)))
	}
	return strings.Join(lines, "\n"), nil
}

func (a *Agent) pauseFromChat(ctx context.Context, args string) (string, error) {
	var until time.Time
	end := "/resume"
	if args != "" {
		length, err := humantime.ParseDuration(args)
		if err != nil {
			return "", err
		}
		until = time.Now().Add(length)
		end = humantime.Relative(until)
	}
	if err := a.Pause(ctx, until); err != nil {
		return "", err
	}
	reply := "Paused until " + end + "."
	if status, _ := a.loopStatus(); status.Running != nil && !isOnlyStarting(status) {
		reply += " The iteration in progress will finish first, unless you send /stop."
	}
	return reply, nil
}

func (a *Agent) resumeFromChat(ctx context.Context, _ string) (string, error) {
	if err := a.Resume(ctx); err != nil {
		return "", err
	}
	return "Resumed.", nil
}

// stopFromChat does not wait for the iteration's end, since that waits for the chat's listener.
func (a *Agent) stopFromChat(context.Context, string) (string, error) {
	const nothingToStop = "No iteration was running when this arrived. To keep the next from running, send /pause."
	l, err := a.Loop()
	if err != nil {
		return "", err
	}
	if status, _ := l.Status(); isOnlyStarting(status) {
		return nothingToStop, nil
	}
	id, err := l.Stop()
	if err != nil {
		return "", err
	}
	if id == "" {
		return nothingToStop, nil
	}
	return "Stopping iteration " + id + ". Its work is kept, and the next run pushes it. " +
		"To prevent that, send /pause.", nil
}
