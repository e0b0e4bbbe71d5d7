package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/internal/history"
)

func (a *app) statsCmd() *cobra.Command {
	var since moment
	var prometheus bool
	c := a.onAnyAgent("stats", "Sum up outcomes and cost", "boucle stats --since 7d\nboucle stats --prometheus > boucle.prom", cobra.NoArgs, func([]string) error {
		t := history.Sum(a.records(all, since.Time))
		if prometheus {
			a.prometheus(t)
			return nil
		}
		return show(a, t, func() {
			if t.Iterations == 0 {
				a.printf("No iterations yet.\n")
				return
			}
			count := func(n int, outcome boucle.Outcome) string {
				var parts []string
				for _, reason := range slices.Sorted(maps.Keys(t.Reasons[outcome])) {
					parts = append(parts, fmt.Sprint(reason, " ", t.Reasons[outcome][reason]))
				}
				return strings.TrimSuffix(fmt.Sprintf("%d (%s)", n, strings.Join(parts, ", ")), " ()")
			}
			a.printf("%s", table([][]string{
				{"Iterations:", fmt.Sprintf("%d, from %s to %s", t.Iterations, stamp(t.First), stamp(t.Last))},
				{"Ok:", fmt.Sprint(t.OK)},
				{"Skipped:", count(t.Skipped, boucle.OutcomeSkipped)},
				{"Failed:", count(t.Failed, boucle.OutcomeFailed)},
				{"Commits:", fmt.Sprint(t.Commits)},
				{"Cost:", history.Cost(t.Usage)},
				{"Tokens:", fmt.Sprintf("%d in, %d out", t.InputTokens, t.OutputTokens)},
				{"Time:", short(time.Duration(t.Seconds * float64(time.Second)))},
			}))
		})
	})
	c.Flags().Var(&since, "since", "count from a date, or a time ago such as 7d")
	c.Flags().BoolVar(&prometheus, "prometheus", false, "print Prometheus text format")
	return c
}

// prometheus prints gauges: the log forgets, so a sum can fall.
func (a *app) prometheus(t history.Totals) {
	s := a.status()
	label := func(name, value string) string {
		return name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
	}
	gauge := func(name, help string, values map[string]float64) {
		a.printf("# HELP boucle_%s %s\n# TYPE boucle_%[1]s gauge\n", name, help)
		for _, labels := range slices.Sorted(maps.Keys(values)) {
			a.printf("boucle_%s{%s} %v\n", name, strings.TrimSuffix(label("agent", s.Agent)+","+labels, ","), values[labels])
		}
	}
	one := func(name, help string, value float64) { gauge(name, help, map[string]float64{"": value}) }
	iterations := map[string]float64{label("outcome", "ok") + "," + label("reason", ""): float64(t.OK)}
	for outcome, reasons := range t.Reasons {
		for reason, n := range reasons {
			iterations[label("outcome", string(outcome))+","+label("reason", string(reason))] = float64(n)
		}
	}
	gauge("iterations", "Iterations in the log.", iterations)
	gauge("tokens", "Tokens used by those iterations.", map[string]float64{label("direction", "in"): float64(t.InputTokens), label("direction", "out"): float64(t.OutputTokens)})
	one("cost_usd", "Known cost of those iterations.", t.CostUSD)
	one("cost_today_usd", "Known cost since local midnight.", s.Today.CostUSD)
	one("healthy", "1 unless the agent is failing, overdue or hung.", map[bool]float64{true: 1}[s.Healthy])
	one("consecutive_failures", "Failed iterations in a row.", float64(s.Failures.Count))
	one("prompt_tokens", "Size of the last prompt.", float64(s.PromptTokens))
	one("last_run_timestamp_seconds", "When the last iteration started.", float64(max(t.Last.Unix(), 0)))
	one("last_ok_timestamp_seconds", "When the last ok iteration started.", float64(max(t.LastOK.Unix(), 0)))
}

func (a *app) reportCmd() *cobra.Command {
	var output string
	var since moment
	c := a.onAnyAgent("report", "Write the history as one HTML page", "boucle report -o report.html\nboucle report --since 30d > month.html", cobra.NoArgs, func([]string) error {
		s, p := a.status(), a.plan()
		r := report.Report{Agent: s.Agent, Health: s.words(), Healthy: s.Healthy, Interval: cmp.Or(p.Interval, a.Interval), Now: time.Now(), Records: a.records(all, since.Time)}
		var page bytes.Buffer
		if err := r.Write(&page); err != nil {
			return err
		}
		if output == "-" {
			_, err := page.WriteTo(os.Stdout)
			return err
		}
		if err := os.WriteFile(output, page.Bytes(), 0o666); err != nil {
			return err
		}
		return say(a, output, "Wrote %s, with %d iterations.", output, len(r.Records))
	})
	c.Flags().StringVarP(&output, "output", "o", "-", "the `file` to write")
	c.Flags().Var(&since, "since", "start from a date, or a time ago such as 30d")
	return c
}
