package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) statusCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "status",
		short:    "Say whether the agent is healthy, and what it is doing",
		examples: []string{"boucle status", "boucle status --json"},
		open:     v.open,
		run: func([]string) error {
			status := v.agent.Status(v.ctx)
			return v.show(status, func() { v.printStatus(status) })
		},
	})
}

func (v *invocation) printStatus(s agent.Status) {
	var t table
	t.addField("Agent", "%s (%s), in %s", s.Agent, s.Model, s.Dir)
	t.addField("Health", "%s", s.Summary())
	if s.Running != nil {
		t.addField("Step", "%s, since %s", s.Step, humantime.Relative(s.StepSince))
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
	spent := history.Cost(s.Today)
	if s.DailyUSD > 0 {
		spent += fmt.Sprintf(" of $%.2f", s.DailyUSD)
	}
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
