package report

import (
	"net/url"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on what a row holds of its iteration, unless the view is unfolded.
const (
	maxRowText     = 600
	maxRowProblems = 3
	maxRowProblem  = 200
)

// A List is rows of iterations, newest first.
type List struct {
	Rows []row
	// LeftOut counts the older iterations that have no row.
	LeftOut int
}

// openRows is how many rows of a report's list show before a person asks for more.
const openRows = 12

// Open returns the rows that show at once.
func (l List) Open() []row {
	if len(l.Rows) > openRows && l.Rows[0].Link == "" {
		return l.Rows[:openRows]
	}
	return l.Rows
}

// Closed returns the rows that a report shows only on request, so that its charts are not far below.
func (l List) Closed() []row { return l.Rows[len(l.Open()):] }

// A row stands for one iteration, or for several in a row that say the same. Its Record is the newest.
type row struct {
	boucle.Record
	Count int
	// First is when the oldest started, and Total what they all used.
	First time.Time
	Total boucle.Usage
	// Link leads to the iteration, or to a list that starts with it. It is empty in a report.
	Link string
}

// List returns the rows for records, which are newest first.
func (v View) List(records []boucle.Record) List {
	var list List
	for i, rec := range records {
		if last := len(list.Rows) - 1; last >= 0 && !v.Unfolded && repeats(records[i-1], rec) {
			list.Rows[last].add(rec)
			continue
		}
		if len(list.Rows) == v.MaxRows {
			list.LeftOut = len(records) - i
			break
		}
		list.Rows = append(list.Rows, row{Record: v.shorten(rec), Count: 1, First: rec.Started, Total: rec.Usage})
	}
	for i, r := range list.Rows {
		list.Rows[i].Link = v.linkToRow(r)
	}
	return list
}

func (r *row) add(older boucle.Record) {
	r.Count++
	r.First = older.Started
	r.Total = r.Total.Plus(older.Usage)
}

// repeats reports whether two iterations would read the same. The words of a skip may have a time in them.
func repeats(a, b boucle.Record) bool {
	if a.Outcome != b.Outcome || a.Reason != b.Reason || a.Task != b.Task {
		return false
	}
	hasSameSource := func(p, q boucle.Problem) bool { return p.Source == q.Source }
	if !slices.EqualFunc(a.Problems, b.Problems, hasSameSource) {
		return false
	}
	return a.Outcome == boucle.OutcomeSkipped || history.Gist(a, maxRowText) == history.Gist(b, maxRowText)
}

func (v View) shorten(rec boucle.Record) boucle.Record {
	if v.Unfolded {
		return rec
	}
	rec.Answer = text.Head(rec.Answer, maxRowText)
	rec.Detail = text.Head(rec.Detail, maxRowText)
	rec.Problems = slices.Clone(rec.Problems[:min(len(rec.Problems), maxRowProblems)])
	for i, problem := range rec.Problems {
		rec.Problems[i].Text = text.Head(problem.Text, maxRowProblem)
	}
	return rec
}

func (v View) linkToRow(r row) string {
	if v.Link == "" {
		return ""
	}
	if r.Count > 1 {
		return v.linkBefore(r.Started.Add(time.Nanosecond))
	}
	return v.Link + "/" + url.PathEscape(r.ID)
}

// linkBefore returns the address of the list of the iterations before end, or "" in a report.
func (v View) linkBefore(end time.Time) string {
	if v.Link == "" {
		return ""
	}
	return v.Link + Before(end)
}

// Before returns the query with which a server's page shows what came before end.
func Before(end time.Time) string {
	return "?" + url.Values{"before": {end.UTC().Format(time.RFC3339Nano)}}.Encode()
}
