// Package report writes an agent's history as one self-contained HTML page.
package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/text"
)

//go:embed report.html
var pageTemplate string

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
}

// A page is what the template is given.
type page struct {
	Report
	Totals   history.Totals
	Days     []day
	Sections []section
}

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	functions := template.FuncMap{
		"commits": history.Commits,
		"cost":    history.Cost,
		"outcome": history.Outcome,
		"gist":    history.Gist,
		"plain":   text.Plain,
		"took":    func(rec boucle.Record) time.Duration { return history.Took(rec).Round(time.Second) },
		"local":   func(t time.Time, layout string) string { return t.In(r.Now.Location()).Format(layout) },
	}
	parsed, err := template.New("").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	r.Program = cmp.Or(r.Program, "boucle")
	return parsed.Execute(w, page{
		Report:   r,
		Totals:   history.Sum(r.Records),
		Days:     r.days(),
		Sections: r.lastPromptSections(),
	})
}
