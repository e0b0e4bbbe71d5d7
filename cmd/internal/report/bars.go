package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
)

// maxTaskCosts is how many tasks have a bar of their own.
const maxTaskCosts = 15

// A total is one bar of a chart of costs.
type total struct {
	Name       string
	Iterations int
	boucle.Usage
	// Width compares its cost with that of the largest, in percent.
	Width float64
}

// A section is one bar of the chart of the last prompt.
type section struct {
	boucle.SectionSize
	// Width compares its size with that of the largest, in percent.
	Width float64
}

// dollars counts estimates too, as a budget does.
func dollars(u boucle.Usage) float64 { return u.CostUSD + u.EstimatedUSD }

func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return 100 * part / whole
}

// sumBy returns a total for each name, in the order of the records. One whose name is empty is left out.
func sumBy(records []boucle.Record, nameOf func(boucle.Record) string) []total {
	var totals []total
	indexes := map[string]int{}
	for _, rec := range records {
		name := nameOf(rec)
		if name == "" {
			continue
		}
		i, isKnown := indexes[name]
		if !isKnown {
			i = len(totals)
			indexes[name] = i
			totals = append(totals, total{Name: name})
		}
		totals[i].Iterations++
		totals[i].Usage = totals[i].Plus(rec.Usage)
	}
	return totals
}

func withWidths(totals []total) []total {
	highest := 0.0
	for _, t := range totals {
		highest = max(highest, dollars(t.Usage))
	}
	for i, t := range totals {
		totals[i].Width = percent(dollars(t.Usage), highest)
	}
	return totals
}

func months(records []boucle.Record, zone *time.Location) []total {
	monthOf := func(rec boucle.Record) string { return rec.Started.In(zone).Format("January 2006") }
	return withWidths(sumBy(records, monthOf))
}

// taskCosts returns the most expensive tasks, and then the others as one.
func taskCosts(records []boucle.Record) []total {
	totals := sumBy(records, func(rec boucle.Record) string { return rec.Task })
	slices.SortStableFunc(totals, func(a, b total) int { return cmp.Compare(dollars(b.Usage), dollars(a.Usage)) })
	if len(totals) <= maxTaskCosts {
		return withWidths(totals)
	}
	// The others get no bar, which would dwarf those of single tasks.
	others := total{Name: fmt.Sprintf("%d other tasks", len(totals)-maxTaskCosts)}
	for _, t := range totals[maxTaskCosts:] {
		others.Iterations += t.Iterations
		others.Usage = others.Plus(t.Usage)
	}
	return append(withWidths(totals[:maxTaskCosts]), others)
}

// lastPromptSections returns the sections of the newest iteration that had a prompt.
func lastPromptSections(records []boucle.Record) []section {
	i := slices.IndexFunc(records, func(rec boucle.Record) bool { return len(rec.Sizes) > 0 })
	if i < 0 {
		return nil
	}
	largest := 0
	for _, size := range records[i].Sizes {
		largest = max(largest, size.Tokens)
	}
	var sections []section
	for _, size := range records[i].Sizes {
		sections = append(sections, section{SectionSize: size, Width: percent(float64(size.Tokens), float64(largest))})
	}
	return sections
}
