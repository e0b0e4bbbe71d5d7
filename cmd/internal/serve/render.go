package serve

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

//go:embed layout.html pages static
var files embed.FS

// maxGist bounds a line that says what an iteration has done.
const maxGist = 140

// A pageSet has the template of each file in pages/, by its name without the extension.
type pageSet map[string]*template.Template

func parsePages() (pageSet, error) {
	shared, err := report.Parts(time.Local)
	if err != nil {
		return nil, err
	}
	shared.Funcs(template.FuncMap{
		"distance": humantime.Distance,
		"head":     func(s string, n int) string { return text.Plain(text.Head(s, n)) },
		"spend":    history.Spend,
		"tone":     toneOf,
		"diff":     diffLines,
		"isWeb":    func(link string) bool { return strings.HasPrefix(link, "http") },
	})
	if _, err := shared.ParseFS(files, "layout.html"); err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	pages := pageSet{}
	for _, name := range names {
		page, err := shared.Clone()
		if err != nil {
			return nil, err
		}
		if _, err := page.ParseFS(files, name); err != nil {
			return nil, err
		}
		pages[strings.TrimSuffix(path.Base(name), ".html")] = page
	}
	return pages, nil
}

// A frame is what every page has around its content.
type frame struct {
	Title string
	// Program is the command that the page tells a person to run.
	Program string
	// Agent is nil on a page that is not about one. Tab names the part of its pages that this is in.
	Agent *member
	Tab   string
	// Notice says what a person's last action has done.
	Notice string
	// Events is the address of the stream that says when the page is out of date, or "".
	Events string
}

func (s *Server) frame(v *visit, title string) frame {
	f := frame{Title: title, Program: s.opts.Agent.Program, Notice: notices[v.r.URL.Query().Get("done")]}
	if v.Agent != nil {
		f.Agent = &v.member
	}
	return f
}

// render sends nothing unless the whole page can be made. Data embeds a [frame].
func (s *Server) render(v *visit, page string, data any) error {
	return s.renderWithStatus(v, http.StatusOK, page, data)
}

func (s *Server) renderWithStatus(v *visit, code int, page string, data any) error {
	var html bytes.Buffer
	if err := s.pages[page].ExecuteTemplate(&html, "layout", data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(code)
	_, _ = html.WriteTo(v.w) // the browser may have gone
	return nil
}

// showError gives a person back what they had typed, so that a refusal loses none of it.
func (s *Server) showError(v *visit, code int, message string) error {
	title := "This page cannot be shown"
	if v.r.Method == http.MethodPost {
		title = "Nothing was done"
	}
	typed := strings.TrimSpace(v.r.PostForm.Get("title") + "\n\n" + v.r.PostForm.Get("text"))
	return s.renderWithStatus(v, code, "error", struct {
		frame
		Message, Typed string
	}{frame: s.frame(v, title), Message: message, Typed: typed})
}

func servePartsStyle(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	_, _ = io.WriteString(w, report.Style) // the browser may have gone
}

// toneOf returns the class that gives a health its colour.
func toneOf(health agent.Health) string {
	switch {
	case !health.Healthy:
		return "failed"
	case health.State == agent.HealthRunning:
		return "running"
	case health.State == agent.HealthOK:
		return "ok"
	case health.State == agent.HealthPaused || health.State == agent.HealthWaiting:
		return "skipped"
	}
	return "none"
}

// A diffPart is lines of a diff that have one colour.
type diffPart struct{ Class, Text string }

// diffLines sorts the lines of a diff by their first character, which stays in the text.
func diffLines(diff string) []diffPart {
	var parts []diffPart
	for line := range strings.Lines(text.Plain(strings.ReplaceAll(diff, "\r\n", "\n"))) {
		class := ""
		switch line[0] {
		case '+':
			class = "in"
		case '-':
			class = "out"
		case '@', 'd':
			class = "at"
		}
		if last := len(parts) - 1; last >= 0 && parts[last].Class == class {
			parts[last].Text += line
			continue
		}
		parts = append(parts, diffPart{Class: class, Text: line})
	}
	return parts
}
