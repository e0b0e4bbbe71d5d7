package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) runCommand() *cobra.Command {
	var dryRun, ignoreHours bool
	var every, scheduled durationFlag
	cmd := v.newCommand(command{
		use:      "run",
		short:    "Run one iteration",
		examples: []string{"boucle run", "boucle run --dry-run", "boucle run --every 15m"},
		open:     v.open,
		run: func([]string) error {
			if ignoreHours {
				v.agent.Config.Hours = loop.Hours{}
			}
			switch {
			case dryRun:
				return v.preview()
			case every.Duration > 0:
				return v.runEvery(every.Duration)
			case scheduled.Duration > 0:
				return v.runIfDue(scheduled.Duration)
			}
			return v.runOnce()
		},
	})
	cmd.Long = "Run one iteration. The exit code is 0 if it is ok or skipped, and 1 if it fails or another is running."
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "print the prompt and each section's size, and call no model")
	flags.Var(&every, "every", "keep running at this interval, rereading the configuration each time")
	flags.Var(&scheduled, "scheduled", "run only if due at this interval (what a scheduled job passes)")
	flags.BoolVar(&ignoreHours, "ignore-hours", false, "run this once even outside [schedule] hours and days")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "every", "scheduled", "ignore-hours")
	return cmd
}

func (v *invocation) runOnce() error {
	it, runErr := v.agent.RunOnce(v.ctx)
	if it == nil {
		return runErr
	}
	// A failed iteration has a record too.
	record := it.Snapshot()
	showErr := v.show(record, func() { printOutcome(record) })
	if count := len(it.Reminders); count > 0 {
		v.log.Info(v.withOwnName(`a question waits for you: see "boucle inbox"`), "open", count)
	}
	v.runQueued()
	return errors.Join(runErr, showErr)
}

// runQueued runs the iterations that "tell --now" has queued behind this command's own. They
// are another command's, so they are only logged, and leave the result and the exit code alone.
func (v *invocation) runQueued() {
	for v.agent.TakeQueuedRun(v.ctx) {
		v.log.Info("starting the run that was queued")
		v.agent = nil // the folder is read anew for each iteration
		if err := v.open(); err != nil {
			v.log.Warn(err.Error())
			return
		}
		it, err := v.agent.RunOnce(v.ctx)
		if err != nil {
			v.standIn.Logger.Warn(err.Error())
		}
		if it != nil {
			v.log.Info(describeOutcome(it.Snapshot()))
		}
	}
}

func (v *invocation) runIfDue(interval time.Duration) error {
	schedule.TrimLog(v.agent)
	if err := schedule.CheckOwnJob(v.agent, v.envFile); err != nil {
		return err
	}
	if !schedule.Due(v.agent, interval) {
		return nil
	}
	return v.runOnce()
}

func (v *invocation) runEvery(interval time.Duration) error {
	dir, err := v.agentDir()
	if err != nil {
		return err
	}
	err = agent.Run(v.ctx, dir, &agent.RunOptions{
		Options:     v.agentOptions(),
		Interval:    interval,
		OnIteration: v.printRepeated,
	})
	if v.ctx.Err() != nil {
		return nil // an interrupt is how a person ends it
	}
	return err
}

// printRepeated prints one of many iterations. In JSON, each takes one line.
func (v *invocation) printRepeated(it *boucle.Iteration, runErr error) {
	if it != nil && v.json {
		runErr = errors.Join(runErr, json.NewEncoder(os.Stdout).Encode(it.Snapshot()))
	} else if it != nil {
		printOutcome(it.Snapshot())
	}
	if runErr != nil {
		v.standIn.Logger.Error(runErr.Error())
	}
}

func printOutcome(record boucle.Record) {
	printf("%s\n", describeOutcome(record))
	if record.Outcome != boucle.OutcomeFailed { // a failure's words are the command's error
		printf("%s\n", history.Gist(record, 500))
	}
}

func describeOutcome(record boucle.Record) string {
	line := history.Outcome(record) + ": iteration " + record.ID
	if record.Task != "" {
		line += ", task " + record.Task
	}
	if commits := history.Commits(record); commits != "" {
		line += ", commit " + commits
	}
	if record.Model != "" {
		line += ", " + record.Model + ", cost " + history.Cost(record.Usage)
	}
	for _, push := range record.Pushes {
		if push.Sent {
			line += ", pushed to " + cmp.Or(push.URL, push.Name)
		}
	}
	return line
}

func (v *invocation) preview() error {
	it, err := v.agent.Preview(v.ctx)
	if err != nil {
		return err
	}
	type preview struct {
		boucle.Record
		Prompt string `json:"prompt"`
	}
	record := it.Snapshot()
	return v.show(preview{record, it.Prompt}, func() {
		printf("%s\n", it.Prompt)
		printSizes(record)
		warnOfProblems(it)
		if record.Outcome == boucle.OutcomeSkipped {
			v.log.Warn("a real run would be " + history.Outcome(record) + ": " + record.Detail)
		}
	})
}

func printSizes(record boucle.Record) {
	t := table{{"SECTION", "TOKENS", "CUT"}}
	for _, size := range record.Sizes {
		cut := ""
		if size.CutTokens > 0 {
			cut = strconv.Itoa(size.CutTokens)
		}
		t.add(size.Title, strconv.Itoa(size.Tokens), cut)
	}
	t.add("The whole prompt", strconv.Itoa(record.PromptTokens))
	t.print()
}
