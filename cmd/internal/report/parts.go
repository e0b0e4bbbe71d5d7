package report

import (
	_ "embed"
	"html/template"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
)

// Style is the style sheet of the parts.
//
//go:embed style.css
var Style string

//go:embed parts.html
var partsTemplate string

// Parts returns the templates that draw a [History], with times in the given zone.
func Parts(zone *time.Location) (*template.Template, error) {
	return template.New("parts").Funcs(template.FuncMap{
		"commits": history.Commits,
		"cost":    history.Cost,
		"outcome": history.Outcome,
		"gist":    history.Gist,
		"plain":   text.Plain,
		"line":    text.Line,
		"took":    func(rec boucle.Record) string { return humantime.Duration(history.Took(rec)) },
		"local":   func(t time.Time, layout string) string { return t.In(zone).Format(layout) },
	}).Parse(partsTemplate)
}

// A View says how iterations are to be shown.
type View struct {
	// Interval is the time between scheduled runs.
	Interval time.Duration
	// End is where the chart ends. Its zone says when a day begins.
	End time.Time
	// MaxDays bounds the chart, and MaxRows each list.
	MaxDays, MaxRows int
	// Unfolded keeps iterations that repeat each other apart, and cuts no text.
	Unfolded bool
	// Link, if set, is the address of a server's list of these iterations. Rows and days then lead there.
	Link string
}

// A History is what the templates of [Parts] are given.
type History struct {
	Totals history.Totals
	// Work has the iterations that achieved something, and Rest the others.
	Work, Rest List
	Days       []day
	// Months is set if there are more days than the chart has.
	Months    []total
	TaskCosts []total
	Sections  []section
}

// Of returns the history of records, which are newest first.
func (v View) Of(records []boucle.Record) History {
	var work, rest []boucle.Record
	for _, rec := range records {
		if rec.Commit != "" || len(rec.Progress) > 0 {
			work = append(work, rec)
		} else {
			rest = append(rest, rec)
		}
	}
	h := History{
		Totals:    history.Sum(records),
		Work:      v.List(work),
		Rest:      v.List(rest),
		Days:      v.days(records),
		TaskCosts: taskCosts(records),
		Sections:  lastPromptSections(records),
	}
	if len(h.Days) > 0 && h.Totals.First.Before(h.Days[len(h.Days)-1].Date) {
		h.Months = months(records, v.End.Location())
	}
	return h
}
