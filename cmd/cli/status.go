package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/loop"
)

type status struct {
	Agent    string `json:"agent"`
	Dir      string `json:"dir"`
	StateDir string `json:"state_dir"`
	Model    string `json:"model"`
	health
	loop.Status
	Schedule     string         `json:"schedule"`
	Interval     float64        `json:"interval_seconds"`
	Next         time.Time      `json:"next_run,omitzero"`
	StalledUntil time.Time      `json:"stalled_until,omitzero"`
	Failures     alert.Failures `json:"failures"`
	Today        boucle.Usage   `json:"today"`
	Unpushed     map[string]int `json:"unpushed"`
	PromptTokens int            `json:"prompt_tokens"`
	Warnings     []string       `json:"warnings"`
}

func (a *app) status() status {
	s := status{Agent: a.it.Agent, Dir: a.it.Dir, StateDir: a.Config.StateDir, Model: fmt.Sprint(a.Config.Runner), Unpushed: map[string]int{}, Warnings: append([]string{}, a.Warnings...)}
	warn := func(err error) {
		if err != nil {
			s.Warnings = append(s.Warnings, err.Error())
		}
	}
	var errs [4]error
	s.Status, errs[0] = a.loop.Status()
	s.Failures, errs[1] = alert.ReadFailures(a.it.State, a.it.Dir)
	s.Today, errs[2] = a.Budget.Today(a.it.State)
	s.StalledUntil, errs[3] = hooks.Stall{}.Until(a.it.State)
	warn(errors.Join(errs[:]...))
	p := a.plan()
	interval := cmp.Or(p.Interval, a.Interval)
	s.health, s.Schedule, s.Interval = a.health(s.Status, p), p.Method, interval.Seconds()
	if last := cmp.Or(s.Running, s.Last); last != nil && p.Interval > 0 {
		s.Next = last.Started.Add(interval)
	} else if p.Method != "" {
		s.Next = p.Since.Add(interval)
	}
	for _, pusher := range a.Pushers {
		n, err := pusher.Unpushed(a.ctx)
		s.Unpushed[pusher.Name] = n
		warn(err)
	}
	looked := 0
	for rec := range history.All(a.loop.Records(), a.Config.LogDir) {
		if s.Last == nil { // an older program's
			s.Last = &rec
		}
		if looked++; rec.PromptTokens > 0 || looked > 200 {
			s.PromptTokens = rec.PromptTokens
			break
		}
	}
	if w := a.StateFile.Warning(a.it.Dir); w != "" {
		s.Warnings = append(s.Warnings, w)
	}
	if s.Killed != nil && a.Guard.Armed() {
		warn(errors.New(`until "boucle run" has recovered the killed run, edits to protected files will be set aside`))
	}
	if s.Last != nil {
		for _, p := range s.Last.Problems[:min(len(s.Last.Problems), 5)] {
			s.Warnings = append(s.Warnings, "last run, "+p.Source+": "+p.Text)
		}
	}
	if undone, _ := a.Guard.Undone(); len(undone) > 0 {
		warn(fmt.Errorf(`undone changes to review: %d; see "boucle guard show"`, len(undone)))
	}
	actions, err := a.Outbox.List(a.it)
	warn(err)
	for _, action := range actions {
		if action.State == outbox.Waiting || action.State == outbox.Uncertain || action.State == outbox.Manual {
			warn(errors.New(`an action waits for you: see "boucle actions list"`))
			break
		}
	}
	return s
}

func (a *app) statusCmd() *cobra.Command {
	return a.onAnyAgent("status", "Say whether the agent is healthy, and what it is doing", "boucle status\nboucle status --json", cobra.NoArgs, func([]string) error {
		s := a.status()
		return show(a, s, func() {
			var rows [][]string
			row := func(label, format string, args ...any) {
				rows = append(rows, []string{label + ":", fmt.Sprintf(format, args...)})
			}
			row("Agent", "%s (%s), in %s", s.Agent, s.Model, s.Dir)
			row("Health", "%s", s.words())
			if s.Last != nil {
				row("Last run", "%s, %s: %s", when(s.Last.Started), history.Outcome(*s.Last), history.Gist(*s.Last, 100))
			}
			if s.Next.IsZero() {
				row("Next run", `not scheduled: see "boucle schedule"`)
			} else {
				row("Next run", "about %s, by %s", when(s.Next), cmp.Or(s.Schedule, "run --every"))
			}
			if s.Wait != nil {
				row("Wait", "%s", s.Wait.Detail)
			}
			if !s.StalledUntil.IsZero() {
				row("Stalled", "until %s, or until goals or inputs change", when(s.StalledUntil))
			}
			spent := history.Cost(s.Today)
			if a.Budget.DailyUSD > 0 {
				spent += fmt.Sprintf(" of $%.2f", a.Budget.DailyUSD)
			}
			row("Spent today", "%s, %d tokens", spent, s.Today.InputTokens+s.Today.OutputTokens)
			for _, p := range a.Pushers {
				row("Unpushed commits", "%d for %s", s.Unpushed[p.Name], p.Name)
			}
			if s.PromptTokens > 0 {
				row("Prompt", "%d tokens, of %d", s.PromptTokens, cmp.Or(a.Config.MaxTokens, loop.DefaultMaxTokens))
			}
			for _, w := range s.Warnings {
				row("Warning", "%s", w)
			}
			a.printf("%s", table(rows))
		})
	})
}
