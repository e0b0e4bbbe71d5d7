package serve

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop"
)

const (
	iterationsOnAPage = 100
	// pageBytes is how much of a long text one page has. Escaping can make that five times as much.
	pageBytes = 48 << 10
	// previewBytes is how much of its diff an iteration's own page has.
	previewBytes = 24 << 10
	// maxProblemBytes bounds the text of all of an iteration's problems together.
	maxProblemBytes = 32 << 10
)

// iterations returns the address of the list of the agent's iterations.
func (v *visit) iterations() string { return v.Path() + "/iterations" }

// iteration returns the address of the iteration that the request is about.
func (v *visit) iteration() string { return v.iterations() + "/" + url.PathEscape(v.r.PathValue("id")) }

func (s *Server) showIterations(v *visit) error {
	end, err := v.before()
	if err != nil {
		return err
	}
	page := struct {
		frame
		List    report.List
		Earlier string
	}{frame: s.frame(v, "Iterations")}
	page.Tab = "iterations"
	page.Events = v.events()
	records, hasMore := v.history(end, iterationsOnAPage)
	page.List = report.View{MaxRows: iterationsOnAPage, Unfolded: true, Link: v.iterations()}.List(records)
	if hasMore {
		page.Earlier = report.Before(records[len(records)-1].Started)
	}
	return s.render(v, "iterations", page)
}

type iterationPage struct {
	frame
	Path   string
	Record boucle.Record
	// Status is the agent's. IsRunning says that this is its iteration in progress.
	Status    loop.Status
	IsRunning bool
	Diff      string
	DiffIsCut bool
}

func (s *Server) showIteration(v *visit) error {
	page := iterationPage{frame: s.frame(v, ""), Path: v.iteration()}
	page.Tab = "iterations"
	events := v.events() // the status that follows is at least as new as this
	page.Status = v.loopStatus()
	running, killed := page.Status.Running, page.Status.Killed
	switch id := v.r.PathValue("id"); {
	case running != nil && running.ID == id:
		page.Record = *running
		page.IsRunning = true
		page.Events = events
	case killed != nil && killed.ID == id:
		page.Record = *killed
		page.Record.Outcome = boucle.OutcomeFailed
		page.Record.Reason = boucle.ReasonInterrupted
		page.Record.Detail = "It was killed. The next run keeps its work, and records it."
	default:
		record, err := v.Agent.Record(id)
		if err != nil {
			return withStatus(http.StatusNotFound, err)
		}
		page.Record = record
		page.Diff, page.DiffIsCut = firstPage(v.diffOf(record), previewBytes)
	}
	page.Title = "Iteration of " + page.Record.Started.Local().Format("2 January, 15:04")
	for i, problem := range page.Record.Problems {
		page.Record.Problems[i].Text = text.Head(problem.Text, maxProblemBytes/len(page.Record.Problems))
	}
	return s.render(v, "iteration", page)
}

// diffOf returns the diffs of all of an iteration's work trees. One that cannot be had is replaced by the reason.
func (v *visit) diffOf(record boucle.Record) string {
	var b strings.Builder
	for _, change := range record.Changes {
		if len(record.Changes) > 1 {
			b.WriteString("@ In " + change.Tree + "\n")
		}
		diff, err := v.Agent.Diff(v.ctx, change)
		if err != nil {
			diff = "[" + err.Error() + "]\n"
		}
		b.WriteString(diff)
	}
	return b.String()
}

func (s *Server) showDiff(v *visit) error {
	record, err := v.Agent.Record(v.r.PathValue("id"))
	if err != nil {
		return withStatus(http.StatusNotFound, err)
	}
	return s.showLongText(v, longText{Title: "Diff", Text: v.diffOf(record), IsDiff: true, Up: v.iteration()})
}

func (s *Server) showTranscript(v *visit) error {
	transcript, err := v.Agent.Transcript(v.r.PathValue("id"))
	if err != nil {
		return withStatus(http.StatusNotFound, err)
	}
	return s.showLongText(v, longText{Title: "Transcript", Text: transcript, Up: v.iteration()})
}

// A longText is shown a page at a time.
type longText struct {
	Title, Text string
	IsDiff      bool
	// About is a line under the title.
	About string
	// Up is the address of the iteration that it belongs to, or "".
	Up string
	// Page says which of the Pages is shown. Previous and Next are the queries for those beside it, or "".
	Page, Pages    int
	Previous, Next string
}

func (s *Server) showLongText(v *visit, long longText) error {
	pages := splitPages(long.Text)
	query := v.r.URL.Query()
	long.Pages = len(pages)
	long.Page, _ = strconv.Atoi(query.Get("page")) // anything but a number stands for the first
	long.Page = max(long.Page, 1)
	if long.Page > long.Pages {
		return withStatus(http.StatusNotFound, errors.New("the text has no such page"))
	}
	long.Text = pages[long.Page-1]
	queryFor := func(page int) string {
		query.Set("page", strconv.Itoa(page))
		return "?" + query.Encode()
	}
	if long.Page > 1 {
		long.Previous = queryFor(long.Page - 1)
	}
	if long.Page < long.Pages {
		long.Next = queryFor(long.Page + 1)
	}
	return s.render(v, "text", struct {
		frame
		Long longText
	}{frame: s.frame(v, long.Title), Long: long})
}

// splitPages returns at least one page.
func splitPages(s string) []string {
	var pages []string
	for {
		page, isCut := firstPage(s, pageBytes)
		pages = append(pages, page)
		if !isCut {
			return pages
		}
		s = s[len(page):]
	}
}

// firstPage returns the start of s, in whole lines if one fits, and whether there is more. It bounds
// the lines too, since each of a diff's may get markup of its own.
func firstPage(s string, size int) (string, bool) {
	const bytesForEachLine = 16
	end := 0
	room := size
	for line := range strings.Lines(s) {
		room -= len(line) + bytesForEachLine
		if room < 0 {
			break
		}
		end += len(line)
	}
	if end == 0 {
		end = min(len(s), size)
		for end < len(s) && end > size-utf8.UTFMax && !utf8.RuneStart(s[end]) {
			end--
		}
	}
	return s[:end], end < len(s)
}
