package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
)

// slots is how many parts a day's row has, however many iterations there were. The template has it too.
const slots = 288

// A shade is what a slot shows. Of several iterations in one slot, the highest wins.
type shade int

const (
	blank shade = iota // no run was expected
	noRun
	skipped
	ok
	failed
)

var shadeClasses = [...]string{noRun: "none", skipped: "skipped", ok: "ok", failed: "failed"}

func shadeOf(outcome boucle.Outcome) shade {
	switch outcome {
	case boucle.OutcomeOK:
		return ok
	case boucle.OutcomeSkipped:
		return skipped
	}
	return failed
}

// A day is one row of the chart of outcomes.
type day struct {
	// Date is the midnight at which the day starts.
	Date   time.Time
	Totals history.Totals
	Bands  []band
	// CostWidth compares the day's cost with that of the most expensive day, in percent.
	CostWidth float64
	// Link leads to the day's iterations. It is empty in a report.
	Link string
}

// A band is all the slots of a day that have one shade, as the path of an SVG line.
type band struct{ Class, Path string }

// days returns a row for each day from the end back to the oldest record, so that a gap shows as one.
func (v View) days(records []boucle.Record) []day {
	var days []day
	year, month, today := v.End.Date()
	remaining := records
	for daysAgo := 0; len(remaining) > 0 && daysAgo < v.MaxDays; daysAgo++ {
		midnight := time.Date(year, month, today-daysAgo, 0, 0, 0, 0, v.End.Location())
		count := 0
		for count < len(remaining) && !remaining[count].Started.Before(midnight) {
			count++
		}
		days = append(days, v.newDay(midnight, remaining[:count], records[len(records)-1].Started))
		remaining = remaining[count:]
	}
	highest := 0.0
	for _, d := range days {
		highest = max(highest, dollars(d.Totals.Usage))
	}
	for i, d := range days {
		days[i].CostWidth = percent(dollars(d.Totals.Usage), highest)
	}
	return days
}

// newDay draws a day's records. Runs were expected from first on.
func (v View) newDay(midnight time.Time, records []boucle.Record, first time.Time) day {
	next := midnight.AddDate(0, 0, 1) // not 24 hours later when the clocks change
	slotOf := func(t time.Time) int {
		slot := slots * t.Sub(midnight).Seconds() / next.Sub(midnight).Seconds()
		return int(min(max(slot, 0), slots))
	}
	var shades [slots]shade
	paint := func(from, to int, s shade) {
		for i := from; i < min(to, slots); i++ {
			shades[i] = max(shades[i], s)
		}
	}
	paint(slotOf(first), slotOf(v.End), noRun)
	// A run stands for the time until the next, so a healthy day is one unbroken band. If that is more than
	// an interval, with a slot for jitter, the rest shows as a gap.
	following := v.End
	for _, rec := range records {
		from := min(slotOf(rec.Started), slots-1)
		to := min(slotOf(rec.Started.Add(max(v.Interval, history.Took(rec))))+1, slotOf(following))
		paint(from, max(to, from+1), shadeOf(rec.Outcome))
		following = rec.Started
	}
	d := day{Date: midnight, Totals: history.Sum(records), Bands: bandsOf(shades)}
	if len(records) > 0 {
		d.Link = v.linkBefore(next)
	}
	return d
}

func bandsOf(shades [slots]shade) []band {
	var paths [len(shadeClasses)]strings.Builder
	for start := 0; start < slots; {
		end := start
		for end < slots && shades[end] == shades[start] {
			end++
		}
		fmt.Fprintf(&paths[shades[start]], "M%d 1H%d", start, end)
		start = end
	}
	var bands []band
	for s := noRun; s <= failed; s++ {
		if paths[s].Len() > 0 {
			bands = append(bands, band{Class: shadeClasses[s], Path: paths[s].String()})
		}
	}
	return bands
}
