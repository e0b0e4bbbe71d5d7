package report

import (
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
)

// Every position and width here is in percent of a chart's width.
const (
	fullWidth = 100
	// markOverlap keeps rounding from drawing a line between two marks.
	markOverlap = 0.05
	// minMarkWidth keeps the mark of a short run visible.
	minMarkWidth = 0.4
)

// A day is one row of the chart of outcomes.
type day struct {
	// Date is the midnight at which the day starts.
	Date   time.Time
	Totals history.Totals
	// Records are newest first. Marks are oldest first, so that each is drawn
	// over the end of the one before.
	Records []boucle.Record
	Marks   []mark
	// ExpectedFrom and ExpectedWidth are the part of the day in which runs were expected.
	ExpectedFrom  float64
	ExpectedWidth float64
	// CostWidth compares the day's cost with that of the most expensive day.
	CostWidth float64
}

// A mark is one iteration in a day's row.
type mark struct {
	boucle.Record
	From  float64
	Width float64
}

// A section is one row of the chart of the last prompt.
type section struct {
	boucle.SectionSize
	// Width compares its size with that of the largest section.
	Width float64
}

// days returns a row for each day from today back to the oldest record, so
// that a gap shows as one.
func (r Report) days() []day {
	var days []day
	year, month, today := r.Now.Date()
	remaining := r.Records
	for daysAgo := 0; len(remaining) > 0; daysAgo++ {
		midnight := time.Date(year, month, today-daysAgo, 0, 0, 0, 0, r.Now.Location())
		count := 0
		for count < len(remaining) && !remaining[count].Started.Before(midnight) {
			count++
		}
		days = append(days, r.newDay(midnight, remaining[:count]))
		remaining = remaining[count:]
	}
	scaleCosts(days)
	return days
}

func (r Report) newDay(midnight time.Time, records []boucle.Record) day {
	d := day{Date: midnight, Totals: history.Sum(records), Records: records}
	oldest := r.Records[len(r.Records)-1]
	now := d.position(r.Now)
	d.ExpectedFrom = d.position(oldest.Started)
	d.ExpectedWidth = now - d.ExpectedFrom
	for _, rec := range slices.Backward(records) {
		// A run stands for its interval, so a healthy day is one unbroken band.
		end := rec.Started.Add(max(r.Interval, history.Took(rec)))
		from := d.position(rec.Started)
		to := min(d.position(end), now)
		d.Marks = append(d.Marks, mark{Record: rec, From: from, Width: max(to-from+markOverlap, minMarkWidth)})
	}
	return d
}

// position returns where t is in the day's row. A time outside the day is at
// the nearer end.
func (d day) position(t time.Time) float64 {
	length := d.Date.AddDate(0, 0, 1).Sub(d.Date) // not 24 hours when the clocks change
	position := fullWidth * t.Sub(d.Date).Seconds() / length.Seconds()
	return min(max(position, 0), fullWidth)
}

// scaleCosts sets the CostWidth of each day.
func scaleCosts(days []day) {
	highest := 0.0
	for _, d := range days {
		highest = max(highest, d.Totals.CostUSD)
	}
	if highest == 0 {
		return
	}
	for i := range days {
		days[i].CostWidth = fullWidth * days[i].Totals.CostUSD / highest
	}
}

// lastPromptSections returns the sections of the newest iteration that had a prompt.
func (r Report) lastPromptSections() []section {
	i := slices.IndexFunc(r.Records, func(rec boucle.Record) bool { return len(rec.Sizes) > 0 })
	if i < 0 {
		return nil
	}
	sizes := r.Records[i].Sizes
	largest := 1 // not 0, since it is a divisor
	for _, size := range sizes {
		largest = max(largest, size.Tokens)
	}
	var sections []section
	for _, size := range sizes {
		width := fullWidth * float64(size.Tokens) / float64(largest)
		sections = append(sections, section{SectionSize: size, Width: width})
	}
	return sections
}
