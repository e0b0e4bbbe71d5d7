package serve

import (
	"errors"
	"net/http"
	"time"

	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/loop/tasks"
)

// notices say what an action has done. The address names one by its key, so it can make a page say nothing else.
var notices = map[string]string{
	"accepted":  "The change is made again, and the next run commits it.",
	"added":     "The task is added.",
	"allowed":   "That text is let through from now on.",
	"answered":  "Answered. The agent reads that in its next iteration.",
	"approved":  "Approved. It goes out with the next run.",
	"discarded": "The change is discarded.",
	"dismissed": "That text is kept from the model for good.",
	"dropped":   "The task is dropped. Its branch stays on the remote.",
	"lifted":    "The hold is lifted. The next run sends what waits.",
	"paused":    "Paused. An iteration in progress finishes first, unless you stop it.",
	"rejected":  "Rejected. The model will be told.",
	"resumed":   "Resumed.",
	"retried":   "The task goes back to the agent.",
	"stopped":   "The iteration has ended. Its work is kept, and the next run pushes it.",
	"told":      "Told the agent. It reads that in its next iteration.",
	"triggered": "A run is asked for. It starts as soon as the agent is free.",
	"withdrawn": "Your message is taken back.",
}

// done sends the browser back to a page, so that a reload repeats nothing.
func (v *visit) done(notice string) error {
	back := v.Path()
	if v.r.PostForm.Get("back") == "/" {
		back = "/"
	}
	http.Redirect(v.w, v.r, back+"?done="+notice, http.StatusSeeOther)
	return nil
}

func tell(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	if _, err := v.Agent.Tell(v.ctx, v.r.PostForm.Get("text")); err != nil {
		return err
	}
	return v.done("told")
}

func withdraw(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	if _, err := v.Agent.Withdraw(v.ctx, v.r.PostForm.Get("id")); err != nil {
		return err
	}
	return v.done("withdrawn")
}

func addTask(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	form := v.r.PostForm
	draft := tasks.Draft{
		Title:    form.Get("title"),
		Text:     form.Get("text"),
		Repo:     form.Get("repo"),
		Priority: form.Get("priority"),
	}
	if _, err := v.Agent.AddTask(v.ctx, draft); err != nil {
		return err
	}
	return v.done("added")
}

func pause(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	var until time.Time
	if given := v.r.PostForm.Get("for"); given != "" {
		length, err := humantime.ParseDuration(given)
		if err != nil {
			return err
		}
		until = time.Now().Add(length)
	}
	if err := v.Agent.Pause(v.ctx, until); err != nil {
		return err
	}
	return v.done("paused")
}

func resume(v *visit) error {
	if err := v.Agent.Resume(v.ctx); err != nil {
		return err
	}
	return v.done("resumed")
}

// stop leaves alone a later iteration than the one that the form names.
func stop(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	running, shown := v.running(), v.r.PostForm.Get("iteration")
	if running == nil || shown != "" && shown != running.ID {
		return withStatus(http.StatusConflict, errors.New("that iteration has ended already"))
	}
	if _, err := v.Agent.Stop(v.ctx); err != nil {
		return err
	}
	return v.done("stopped")
}

func runNow(v *visit) error {
	if why := v.whyNotWoken(); why != "" {
		return withStatus(http.StatusConflict, errors.New(why))
	}
	if err := v.Agent.Trigger(v.ctx); err != nil {
		return err
	}
	return v.done("triggered")
}
