package cli

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/loop/agent"
)

// samples maps the labels of a metric's samples, as Prometheus spells them, to their values.
type samples map[string]float64

// printPrometheus prints every metric as a gauge: the log forgets, so a sum can fall.
func printPrometheus(status agent.Status, totals history.Totals) {
	agentLabel := label("agent", status.Agent)
	printOne := func(name, help string, value float64) { printGauge(name, help, samples{agentLabel: value}) }

	outcomeLabels := func(outcome boucle.Outcome, reason boucle.Reason) string {
		return agentLabel + "," + label("outcome", string(outcome)) + "," + label("reason", string(reason))
	}
	iterations := samples{outcomeLabels(boucle.OutcomeOK, ""): float64(totals.OK)}
	for outcome, reasons := range totals.Reasons {
		for reason, count := range reasons {
			iterations[outcomeLabels(outcome, reason)] = float64(count)
		}
	}
	healthy := 0.0
	if status.Healthy {
		healthy = 1
	}

	printGauge("iterations", "Iterations in the log.", iterations)
	printGauge("tokens", "Tokens used by those iterations.", samples{
		agentLabel + "," + label("direction", "in"):  float64(totals.InputTokens),
		agentLabel + "," + label("direction", "out"): float64(totals.OutputTokens),
	})
	printOne("cost_usd", "Known cost of those iterations.", totals.CostUSD)
	printOne("cost_today_usd", "Known cost since local midnight.", status.Today.CostUSD)
	printOne("healthy", "1 unless the agent is failing, overdue or hung.", healthy)
	printOne("consecutive_failures", "Failed iterations in a row.", float64(status.Failures.Count))
	printOne("inbox_items", "Things that wait for a person.", float64(status.Inbox))
	printOne("prompt_tokens", "Size of the last prompt.", float64(status.PromptTokens))
	printOne("last_run_timestamp_seconds", "When the last iteration started.", unixSeconds(totals.Last))
	printOne("last_ok_timestamp_seconds", "When the last ok iteration started.", unixSeconds(totals.LastOK))
}

func printGauge(name, help string, values samples) {
	printf("# HELP boucle_%s %s\n", name, help)
	printf("# TYPE boucle_%s gauge\n", name)
	for _, labels := range slices.Sorted(maps.Keys(values)) {
		printf("boucle_%s{%s} %v\n", name, labels, values[labels])
	}
}

func label(name, value string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	return name + `="` + escape.Replace(value) + `"`
}

// unixSeconds returns 0 for a time that has not come.
func unixSeconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }
