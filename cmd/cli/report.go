package cli

import (
	"bytes"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/loop/agent"
)

// toStdout is the file name that stands for standard output.
const toStdout = "-"

func (v *invocation) reportCommand() *cobra.Command {
	var output string
	var since timeFlag
	var full bool
	cmd := v.newCommand(command{
		use:      "report",
		short:    "Write the history as one HTML page",
		examples: []string{"boucle report -o report.html", "boucle report --since 30d > month.html"},
		open:     v.open,
		run:      func([]string) error { return v.writeReport(output, since.Time, full) },
	})
	cmd.Flags().StringVarP(&output, "output", "o", toStdout, "the `file` to write")
	cmd.Flags().Var(&since, "since", "start from a date, or a time ago such as 30d")
	cmd.Flags().BoolVar(&full, "full", false, "give every iteration a row of its own, however large the page gets")
	return cmd
}

func (v *invocation) writeReport(output string, since time.Time, full bool) error {
	status := v.agent.Status(v.ctx)
	r := report.Report{
		Agent:    status.Agent,
		Program:  v.opts.Name,
		Health:   status.Summary(),
		Healthy:  status.Healthy,
		Inbox:    status.Inbox,
		Interval: time.Duration(status.IntervalSeconds * float64(time.Second)),
		Now:      time.Now(),
		Full:     full,
		Records:  v.agent.History(agent.HistoryOptions{Since: since}),
	}
	var page bytes.Buffer
	if err := r.Write(&page); err != nil {
		return err
	}
	if output == toStdout {
		_, err := page.WriteTo(os.Stdout)
		return err
	}
	if err := os.WriteFile(output, page.Bytes(), 0o666); err != nil {
		return err
	}
	return v.say(output, "Wrote %s, with %d iterations.", output, len(r.Records))
}
