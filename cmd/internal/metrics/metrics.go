// Package metrics words the figures of agents in Prometheus's text format.
package metrics

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/loop/agent"
)

// An Agent is what the metrics of one agent are made of.
type Agent struct {
	// Name is the value of the label "agent", and no other agent has it.
	Name   string
	Status agent.Status
	Totals history.Totals
}

// samples maps the further labels of an agent's samples, each after a comma, to their values.
type samples map[string]float64

// A gauge is one metric. There are no counters, since the log forgets, and so a sum can fall.
type gauge struct {
	name, help string
	of         func(Agent) samples
}

// single makes a gauge that has one sample for each agent.
func single(name, help string, of func(Agent) float64) gauge {
	return gauge{name: name, help: help, of: func(a Agent) samples { return samples{"": of(a)} }}
}

func gauges() []gauge {
	return []gauge{
		{name: "iterations", help: "Iterations in the log.", of: iterations},
		{name: "tokens", help: "Tokens used by those iterations.", of: tokens},
		single("cost_usd", "Known cost of those iterations.",
			func(a Agent) float64 { return a.Totals.CostUSD }),
		single("cost_today_usd", "Known cost since local midnight.",
			func(a Agent) float64 { return a.Status.Today.CostUSD }),
		single("healthy", "1 unless the agent is failing, overdue or hung.", healthy),
		single("consecutive_failures", "Failed iterations in a row.",
			func(a Agent) float64 { return float64(a.Status.Failures.Count) }),
		single("inbox_items", "Things that wait for a person.",
			func(a Agent) float64 { return float64(a.Status.Inbox) }),
		single("prompt_tokens", "Size of the last prompt.",
			func(a Agent) float64 { return float64(a.Status.PromptTokens) }),
		single("last_run_timestamp_seconds", "When the last iteration started.",
			func(a Agent) float64 { return unixSeconds(a.Totals.Last) }),
		single("last_ok_timestamp_seconds", "When the last ok iteration started.",
			func(a Agent) float64 { return unixSeconds(a.Totals.LastOK) }),
	}
}

// Text returns every metric, with the samples of all the agents under one heading.
func Text(agents ...Agent) string {
	var b strings.Builder
	for _, g := range gauges() {
		fmt.Fprintf(&b, "# HELP boucle_%s %s\n", g.name, g.help)
		fmt.Fprintf(&b, "# TYPE boucle_%s gauge\n", g.name)
		for _, a := range agents {
			values := g.of(a)
			for _, labels := range slices.Sorted(maps.Keys(values)) {
				fmt.Fprintf(&b, "boucle_%s{%s%s} %v\n", g.name, label("agent", a.Name), labels, values[labels])
			}
		}
	}
	return b.String()
}

func iterations(a Agent) samples {
	labels := func(outcome boucle.Outcome, reason boucle.Reason) string {
		return "," + label("outcome", string(outcome)) + "," + label("reason", string(reason))
	}
	counts := samples{labels(boucle.OutcomeOK, ""): float64(a.Totals.OK)}
	for outcome, reasons := range a.Totals.Reasons {
		for reason, count := range reasons {
			counts[labels(outcome, reason)] = float64(count)
		}
	}
	return counts
}

func tokens(a Agent) samples {
	return samples{
		"," + label("direction", "in"):  float64(a.Totals.InputTokens),
		"," + label("direction", "out"): float64(a.Totals.OutputTokens),
	}
}

func healthy(a Agent) float64 {
	if a.Status.Healthy {
		return 1
	}
	return 0
}

func label(name, value string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	return name + `="` + escape.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
}

// unixSeconds returns 0 for a time that has not come.
func unixSeconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }
