// Package report writes an agent's history as one self-contained HTML page.
package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/text"
)

//go:embed report.html
var source string

// A Report is what the page shows.
type Report struct {
	Agent, Health string
	Healthy       bool
	Interval      time.Duration
	Now           time.Time
	// Records are newest first.
	Records []boucle.Record
}

type day struct {
	Date    time.Time
	Totals  history.Totals
	Records []boucle.Record
	Marks   []mark
	// The part of the day in which runs were expected, and the cost, in percent.
	From, Span, Share float64
}

type mark struct {
	boucle.Record
	At, Width float64
}

type section struct {
	boucle.SectionSize
	Share float64
}

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"cost": history.Cost, "outcome": history.Outcome, "gist": history.Gist, "plain": text.Plain,
		"took":  func(rec boucle.Record) time.Duration { return history.Took(rec).Round(time.Second) },
		"local": func(t time.Time, layout string) string { return t.In(r.Now.Location()).Format(layout) },
	}).Parse(source)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Report
		Totals   history.Totals
		Days     []day
		Sections []section
	}{r, history.Sum(r.Records), r.days(), r.sections()})
}

// overlap keeps rounding from drawing a line between two marks.
const overlap = 0.05

// days has a row for each day up to now, so that a gap shows as one.
func (r Report) days() (days []day) {
	rest, most := r.Records, 0.0
	year, month, today := r.Now.Date()
	for i := 0; len(rest) > 0; i++ {
		d := day{Date: time.Date(year, month, today-i, 0, 0, 0, 0, r.Now.Location())}
		percent := func(t time.Time) float64 {
			return min(max(100*t.Sub(d.Date).Seconds()/d.Date.AddDate(0, 0, 1).Sub(d.Date).Seconds(), 0), 100)
		}
		for ; len(rest) > 0 && !rest[0].Started.Before(d.Date); rest = rest[1:] {
			rec := rest[0]
			// A run stands for its interval, so a healthy day is one unbroken band.
			at, end := percent(rec.Started), rec.Started.Add(max(r.Interval, history.Took(rec)))
			d.Records, d.Marks = append(d.Records, rec), append(d.Marks, mark{rec, at, max(min(percent(end), percent(r.Now))-at+overlap, 0.4)})
		}
		slices.Reverse(d.Marks)
		d.From, d.Totals = percent(r.Records[len(r.Records)-1].Started), history.Sum(d.Records)
		d.Span, most = percent(r.Now)-d.From, max(most, d.Totals.CostUSD)
		days = append(days, d)
	}
	for i, d := range days {
		days[i].Share = 100 * d.Totals.CostUSD / cmp.Or(most, 1)
	}
	return days
}

// sections returns those of the last prompt.
func (r Report) sections() (sections []section) {
	i := slices.IndexFunc(r.Records, func(rec boucle.Record) bool { return len(rec.Sizes) > 0 })
	if i < 0 {
		return nil
	}
	largest := slices.MaxFunc(r.Records[i].Sizes, func(a, b boucle.SectionSize) int { return a.Tokens - b.Tokens })
	for _, s := range r.Records[i].Sizes {
		sections = append(sections, section{s, 100 * float64(s.Tokens) / float64(max(largest.Tokens, 1))})
	}
	return sections
}
