// Package report writes an agent's history as one self-contained HTML page. The
// command "serve" shows the same charts and lists: see [Parts] and [History].
package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"math"
	"time"

	"github.com/boucle-go/boucle"
)

//go:embed report.html
var pageTemplate string

// The bounds that keep a year's report to a few hundred kilobytes.
const (
	reportDays = 92
	reportRows = 150
	// fullDays is more than the log keeps. It bounds the chart if a record has a wrong date.
	fullDays = 3660
)

// A Report is what the page shows.
type Report struct {
	// Agent is the agent's name.
	Agent string
	// Program is the command with which the agent is operated. It defaults to "boucle".
	Program string
	// Health words the agent's health, and Healthy says whether that is good.
	Health  string
	Healthy bool
	// Inbox counts the things that wait for a person.
	Inbox int
	// Interval is the time between scheduled runs.
	Interval time.Duration
	// Now is when the report is made. The page gives all times in its zone.
	Now time.Time
	// Records are newest first.
	Records []boucle.Record
	// Full gives every iteration a row of its own, with all of its text.
	Full bool
}

// A page is what the template is given.
type page struct {
	Report
	Style   template.CSS
	History History
}

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	parts, err := Parts(r.Now.Location())
	if err != nil {
		return err
	}
	parsed, err := parts.New("report").Parse(pageTemplate)
	if err != nil {
		return err
	}
	view := View{Interval: r.Interval, End: r.Now, MaxDays: reportDays, MaxRows: reportRows}
	if r.Full {
		view.MaxDays = fullDays
		view.MaxRows = math.MaxInt
		view.Unfolded = true
	}
	r.Program = cmp.Or(r.Program, "boucle")
	return parsed.Execute(w, page{Report: r, Style: template.CSS(Style), History: view.Of(r.Records)})
}
