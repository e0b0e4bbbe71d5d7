package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) statusCommand() *cobra.Command {
	var all bool
	cmd := v.newCommand(command{
		use:      "status",
		short:    "Say whether the agent is healthy, and what it is doing",
		examples: []string{"boucle status", "boucle status --json", "boucle status --all"},
		run: func([]string) error {
			if all {
				return v.statusOfAll()
			}
			if err := v.open(); err != nil {
				return err
			}
			status := v.agent.Status(v.ctx)
			return v.show(status, func() { v.printStatus(status) })
		},
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list every agent that has run for this user on this machine")
	return cmd
}

var statusListing = listing[agent.Status]{
	empty:  "No agent has run for this user on this machine.",
	header: []string{"AGENT", "HEALTH", "TASK", "WAITING", "TODAY", "FOLDER"},
	row: func(s agent.Status) []string {
		task := "-"
		if s.Task != nil {
			task = fmt.Sprintf("%s (%s)", text.Line(s.Task.ID, maxEchoed), s.Task.State)
		}
		spent := history.Spend(s.Today, s.DailyUSD)
		return []string{s.Agent, string(s.State), task, strconv.Itoa(s.Inbox), spent, cmp.Or(s.Dir, "-")}
	},
}

func (v *invocation) statusOfAll() error {
	opts := v.agentOptions()
	var all []agent.Status
	for _, found := range agent.FindAll(&opts) {
		all = append(all, found.Status(v.ctx))
	}
	if err := statusListing.show(v, all); err != nil || v.json {
		return err
	}
	var notes table
	for _, s := range all {
		if !s.Healthy || s.State == agent.HealthGone || s.Dir == "" {
			notes.addField(s.Agent, "%s", s.Detail)
		}
		if s.Inbox > 0 && s.Dir != "" {
			notes.addField(s.Agent, "%d waiting for you: see %s --root %s inbox",
				s.Inbox, v.opts.Name, text.ShellWord(s.Dir))
		}
	}
	if len(notes) > 0 {
		printf("\n")
		notes.print()
	}
	return nil
}

func (v *invocation) printStatus(s agent.Status) {
	var t table
	t.addField("Agent", "%s (%s), in %s", s.Agent, s.Model, s.Dir)
	t.addField("Health", "%s", s.Summary())
	if s.Running != nil {
		t.addField("Step", "%s, since %s", s.Step, humantime.Relative(s.StepSince))
	}
	if s.Task != nil {
		t.addField("Task", "%s (%s): %s", s.Task.ID, s.Task.State, s.Task.Title)
	}
	if len(s.Tasks) > 0 {
		t.addField("Tasks", "%s: see %s", describeCounts(s.Tasks), v.withOwnName(`"boucle tasks list"`))
	}
	if s.Inbox > 0 {
		t.addField("Inbox", "%d waiting for you: see %s", s.Inbox, v.withOwnName(`"boucle inbox"`))
	}
	for _, message := range s.Messages {
		t.addField("Your message", "%s waits for the agent: %s", message.ID, text.Line(message.Text, maxEchoed))
	}
	if s.Triggers > 0 {
		t.addField("Webhooks", "%d waiting for the agent", s.Triggers)
	}
	if last := s.Last; last != nil {
		t.addField("Last run", "%s, %s: %s",
			humantime.Relative(last.Started), history.Outcome(*last), history.Gist(*last, 100))
	}
	if s.Next.IsZero() {
		t.addField("Next run", "%s", v.withOwnName(`not scheduled: see "boucle schedule"`))
	} else {
		t.addField("Next run", "about %s, by %s", humantime.Relative(s.Next), cmp.Or(s.Schedule, "run --every"))
	}
	if s.Hold != nil {
		t.addField("Hold", "%s", v.withOwnName(`nothing is pushed until a person has looked: see "boucle hold show"`))
	}
	if s.Wait != nil {
		t.addField("Wait", "%s", s.Wait.Detail)
	}
	if !s.StalledUntil.IsZero() {
		t.addField("Stalled", "until %s, or until goals or inputs change", humantime.Relative(s.StalledUntil))
	}
	spent := history.Spend(s.Today, s.DailyUSD)
	t.addField("Spent today", "%s, %d tokens", spent, s.Today.InputTokens+s.Today.OutputTokens)
	for _, pusher := range slices.Sorted(maps.Keys(s.Unpushed)) {
		t.addField("Unpushed commits", "%d for %s", s.Unpushed[pusher], pusher)
	}
	if s.PromptTokens > 0 {
		t.addField("Prompt", "%d tokens, of %d", s.PromptTokens, s.MaxTokens)
	}
	for _, warning := range s.Warnings {
		t.addField("Warning", "%s", warning)
	}
	t.print()
}
