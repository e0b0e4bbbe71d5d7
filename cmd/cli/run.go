package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/llm"
)

func (a *app) initCmd() *cobra.Command {
	var name string
	c := a.command("init [NAME]", "Make an agent folder, overwriting nothing",
		"boucle init                  # here\nboucle init --name scout     # here, under that name\nboucle --root scout init     # in a new folder", cobra.MaximumNArgs(1),
		func(args []string) error {
			dir, err := filepath.Abs(paths.Expand(a.root))
			if err != nil {
				return err
			}
			created, err := agent.Init(a.ctx, dir, cmp.Or(name, arg(args, 0, "")))
			if err != nil {
				return err
			}
			return show(a, append([]string{}, created...), func() {
				for _, file := range created {
					a.printf("Created %s\n", file)
				}
				if len(created) == 0 {
					a.printf("%s is an agent folder already: nothing was changed.\n", dir)
				} else {
					a.printf("\nNext, in %s: write a goal in goals/, check with \"boucle doctor\", then \"boucle run\".\n", dir)
				}
			})
		})
	c.Flags().StringVarP(&name, "name", "n", "", "the agent's name (default: the folder's)")
	return c
}

func (a *app) runCmd() *cobra.Command {
	var dry bool
	var every, scheduled duration
	c := a.onAnyAgent("run", "Run one iteration", "boucle run\nboucle run --dry-run\nboucle run --every 15m", cobra.NoArgs, func([]string) error {
		switch {
		case dry:
			return a.preview()
		case every.Duration > 0:
			return a.runEvery(every.Duration)
		case scheduled.Duration > 0 && !a.due(scheduled.Duration):
			return nil
		}
		a.noteInterval(0)
		return a.runOnce(false)
	})
	c.Long = "Run one iteration. The exit code is 0 if it is ok or skipped, and 1 if it fails or another is running."
	c.Flags().BoolVar(&dry, "dry-run", false, "print the prompt and each section's size, and call no model")
	c.Flags().Var(&every, "every", "keep running at this interval, rereading the configuration each time")
	c.Flags().Var(&scheduled, "scheduled", "run only if due at this interval (what a scheduled job passes)")
	c.MarkFlagsMutuallyExclusive("dry-run", "every", "scheduled")
	return c
}

func (a *app) runOnce(oneLine bool) error {
	it, err := a.loop.RunOnce(a.ctx)
	if it == nil {
		return err
	}
	rec := it.Snapshot()
	if oneLine && a.json {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(rec))
	}
	return errors.Join(err, show(a, rec, func() {
		line := history.Outcome(rec) + ": iteration " + rec.ID
		if rec.Commit != "" {
			line += fmt.Sprintf(", commit %.7s", rec.Commit)
		}
		if rec.Model != "" {
			line += ", " + rec.Model + ", cost " + history.Cost(rec.Usage)
		}
		for _, p := range rec.Pushes {
			if p.Sent {
				line += ", pushed to " + cmp.Or(p.URL, p.Name)
			}
		}
		if a.printf("%s\n", line); rec.Outcome != boucle.OutcomeFailed {
			a.printf("%s\n", history.Gist(rec, 500))
		}
	}))
}

func (a *app) runEvery(interval time.Duration) error {
	base := a.ctx
	defer a.noteInterval(0)
	for {
		next := time.After(interval)
		a.ctx = base
		err := a.open()
		if err == nil {
			a.noteInterval(interval)
			err = a.runOnce(true)
		}
		if err != nil {
			a.log.Error(err.Error())
		}
		select {
		case <-base.Done():
			return nil
		case <-next:
			if base.Err() != nil {
				return nil
			}
		}
	}
}

func (a *app) preview() error {
	if a.Err != nil {
		return a.Err
	}
	it, err := a.loop.Preview(a.ctx)
	if err != nil {
		return err
	}
	type preview struct {
		boucle.Record
		Prompt string `json:"prompt"`
	}
	rec := it.Snapshot()
	return show(a, preview{rec, it.Prompt}, func() {
		rows := [][]string{{"SECTION", "TOKENS", "CUT"}}
		for _, s := range rec.Sizes {
			rows = append(rows, []string{s.Title, strconv.Itoa(s.Tokens), map[bool]string{true: strconv.Itoa(s.CutTokens)}[s.CutTokens > 0]})
		}
		a.printf("%s\n%s", it.Prompt, table(append(rows, []string{"The whole prompt", strconv.Itoa(rec.PromptTokens)})))
		for _, p := range rec.Problems {
			a.log.Warn(p.Text, "source", p.Source)
		}
		if rec.Outcome == boucle.OutcomeSkipped {
			a.log.Warn("a real run would be " + history.Outcome(rec) + ": " + rec.Detail)
		}
	})
}

func (a *app) pauseCmd() *cobra.Command {
	return a.onAnyAgent("pause [DURATION]", "Stop model calls, pushes and actions, from the next iteration", "boucle pause\nboucle pause 2h", cobra.MaximumNArgs(1), func(args []string) error {
		var until time.Time
		if len(args) > 0 {
			d, err := humantime.ParseDuration(args[0])
			if err != nil {
				return usageError{err}
			}
			until = time.Now().Add(d)
		}
		if err := a.onlyPerson(); err != nil { // a pause is never overdue, so the agent would stop unnoticed
			return err
		}
		if err := a.loop.Pause(until); err != nil {
			return err
		}
		s, err := a.loop.Status()
		if s.Running != nil {
			a.log.Info("the iteration in progress will finish first", "process", s.PID)
		}
		words := `until "boucle resume"`
		if !until.IsZero() {
			words = "until " + when(until)
		}
		return errors.Join(err, say(a, s.Wait, "Paused %s.", words))
	})
}

func (a *app) resumeCmd() *cobra.Command {
	return a.onAnyAgent("resume", "End a pause, a wait for a usage limit, or a stall", "boucle resume", cobra.NoArgs, func([]string) error {
		if err := a.onlyPerson(); err != nil {
			return err
		}
		err := errors.Join(a.loop.Resume(), llm.Fallback{}.Reset(a.it.State), hooks.Stall{}.Reset(a.it.State), a.changePlan(func(p *plan) { p.Since = time.Now() }))
		if err != nil {
			return err
		}
		return say(a, struct{}{}, "Resumed.")
	})
}
