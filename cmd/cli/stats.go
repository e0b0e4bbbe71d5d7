package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/metrics"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) statsCommand() *cobra.Command {
	var since timeFlag
	var prometheus bool
	cmd := v.newCommand(command{
		use:      "stats",
		short:    "Sum up outcomes and cost",
		examples: []string{"boucle stats --since 7d", "boucle stats --prometheus > boucle.prom"},
		open:     v.open,
		run: func([]string) error {
			totals := history.Sum(v.agent.History(agent.HistoryOptions{Since: since.Time}))
			if prometheus {
				status := v.agent.Status(v.ctx)
				printf("%s", metrics.Text(metrics.Agent{Name: status.Agent, Status: status, Totals: totals}))
				return nil
			}
			return v.show(totals, func() { printTotals(totals) })
		},
	})
	cmd.Flags().Var(&since, "since", "count from a date, or a time ago such as 7d")
	cmd.Flags().BoolVar(&prometheus, "prometheus", false, "print Prometheus text format")
	return cmd
}

func printTotals(totals history.Totals) {
	if totals.Iterations == 0 {
		printf("No iterations yet.\n")
		return
	}
	var t table
	t.addField("Iterations", "%d, from %s to %s",
		totals.Iterations, humantime.Stamp(totals.First), humantime.Stamp(totals.Last))
	t.addField("Ok", "%d", totals.OK)
	t.addField("Skipped", "%s", countByReason(totals.Skipped, totals.Reasons[boucle.OutcomeSkipped]))
	t.addField("Failed", "%s", countByReason(totals.Failed, totals.Reasons[boucle.OutcomeFailed]))
	t.addField("Commits", "%d", totals.Commits)
	t.addField("Cost", "%s", history.Cost(totals.Usage))
	t.addField("Tokens", "%d in, %d out", totals.InputTokens, totals.OutputTokens)
	t.addField("Time", "%s", humantime.Duration(time.Duration(totals.Seconds*float64(time.Second))))
	t.print()
}

// countByReason words a count as "3 (model 2, push 1)".
func countByReason(total int, reasons map[boucle.Reason]int) string {
	if len(reasons) == 0 {
		return strconv.Itoa(total)
	}
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		counts = append(counts, fmt.Sprintf("%s %d", reason, reasons[reason]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(counts, ", "))
}
