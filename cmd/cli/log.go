package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/loop/agent"
)

var recordListing = listing[boucle.Record]{
	empty:  "No iterations yet.",
	header: []string{"ID", "OUTCOME", "TOOK", "COST", "COMMIT", "WHAT"},
	row: func(record boucle.Record) []string {
		return []string{
			record.ID,
			history.Outcome(record),
			humantime.Duration(history.Took(record)),
			history.Cost(record.Usage),
			cmp.Or(history.Commits(record), "-"),
			history.Gist(record, 70),
		}
	},
}

func (v *invocation) logCommand() *cobra.Command {
	var count uint16
	var follow, transcript bool
	cmd := v.newCommand(command{
		use:      "log [N | ID | last]",
		short:    "List iterations, show one in full, or follow a live one",
		examples: []string{"boucle log", "boucle log last --transcript", "boucle log --follow"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run: func(args []string) error {
			ref := argOr(args, 0, "")
			if n, err := strconv.ParseUint(ref, 10, 16); err == nil {
				count = uint16(n)
				ref = ""
			}
			switch {
			case count == 0:
				return Usagef("the count is 0: give 1 or more")
			case follow:
				return v.follow()
			case transcript:
				return v.showTranscript(cmp.Or(ref, "last"))
			case ref != "":
				return v.showRecord(ref)
			}
			return v.listRecords(int(count))
		},
	})
	cmd.Aliases = []string{"logs"}
	cmd.Flags().Uint16VarP(&count, "count", "c", 10, "how many to list")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "follow the iteration in progress, or wait for the next")
	cmd.Flags().BoolVar(&transcript, "transcript", false, "print the iteration's prompt and raw exchange")
	return cmd
}

func (v *invocation) listRecords(count int) error {
	records := v.agent.History(agent.HistoryOptions{Limit: count})
	if !v.json {
		slices.Reverse(records) // the newest ends up next to the prompt
	}
	return recordListing.show(v, records)
}

func (v *invocation) showTranscript(ref string) error {
	record, err := v.agent.Record(ref)
	if err != nil {
		return err
	}
	transcript, err := v.agent.Transcript(record.ID)
	if err != nil {
		return err
	}
	return v.say(transcript, "%s", transcript)
}

func (v *invocation) showRecord(ref string) error {
	record, err := v.agent.Record(ref)
	if err != nil {
		return err
	}
	return v.show(record, func() { printRecord(record) })
}

func printRecord(record boucle.Record) {
	var t table
	t.addField("Iteration", "%s", record.ID)
	t.addField("Started", "%s, took %s", humantime.Relative(record.Started), humantime.Duration(history.Took(record)))
	t.addField("Outcome", "%s", history.Outcome(record))
	if record.Task != "" {
		t.addField("Task", "%s", record.Task)
	}
	if record.Model != "" {
		t.addField("Model", "%s, %d tokens in, %d out, cost %s",
			record.Model, record.InputTokens, record.OutputTokens, history.Cost(record.Usage))
	}
	for _, size := range record.Sizes {
		t.addField("Section", "%s, %d tokens", size.Title, size.Tokens)
	}
	for _, change := range record.Changes {
		t.addField("Commit", "%.12s in %s: %s", change.Commit, change.Tree, strings.Join(change.Paths, ", "))
	}
	for _, push := range record.Pushes {
		t.addField("Push", "%s: %s", push.Name, describePush(push))
	}
	for _, tool := range record.DeniedTools {
		t.addField("Denied", "%s", tool)
	}
	for _, problem := range record.Problems {
		t.addField("Problem", "%s: %s", problem.Source, problem.Text)
	}
	t.print()
	for _, words := range []string{record.Detail, record.Answer} {
		if words != "" {
			printf("\n%s\n", words)
		}
	}
}
