package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/boucle-go/boucle/internal/text"
)

// printf prints a result. Whoever wrote the text, it cannot command the terminal.
func (*app) printf(format string, args ...any) { fmt.Print(text.Plain(fmt.Sprintf(format, args...))) }

// show prints v as JSON if that was asked for, and otherwise calls plain.
func show[T any](a *app, v T, plain func()) error {
	if !a.json {
		plain()
		return nil
	}
	enc := json.NewEncoder(os.Stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// say is show for a result of one line.
func say[T any](a *app, v T, format string, args ...any) error {
	return show(a, v, func() { a.printf(format+"\n", args...) })
}

// list is show for a table. The header's columns are separated by spaces.
func list[T any](a *app, items []T, none, header string, row func(T) []string) error {
	return show(a, append([]T{}, items...), func() {
		if len(items) == 0 {
			a.printf("%s\n", none)
			return
		}
		rows := [][]string{strings.Fields(header)}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		a.printf("%s", table(rows))
	})
}

func table(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i], 2000)
		}
		if line := strings.Join(row, "\t"); line != "" {
			fmt.Fprintln(w, strings.TrimRight(line, "\t"))
		}
	}
	_ = w.Flush() // a Builder takes everything
	return b.String()
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// short words a length of time in its two largest units.
func short(d time.Duration) string {
	s := int(d.Abs().Round(time.Second).Seconds())
	parts := []int{s / 86400, s / 3600 % 24, s / 60 % 60, s % 60, 0}
	for i, unit := range "dhms" {
		if parts[i] > 0 && parts[i+1] > 0 {
			return fmt.Sprintf("%d%c%d%c", parts[i], unit, parts[i+1], "dhms"[i+1])
		} else if parts[i] > 0 {
			return fmt.Sprintf("%d%c", parts[i], unit)
		}
	}
	return d.Abs().Round(time.Millisecond).String()
}

func stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// when words a time, and how far it is from now.
func when(t time.Time) string {
	if d := time.Until(t); d > 0 {
		return fmt.Sprintf("%s (in %s)", stamp(t), short(d))
	}
	return fmt.Sprintf("%s (%s ago)", stamp(t), short(max(time.Since(t), time.Second)))
}

// progress is a slog.Handler that writes for a person.
type progress struct{ attrs []slog.Attr }

func newLogger() *slog.Logger { return slog.New(progress{}) }

func (progress) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (p progress) WithGroup(string) slog.Handler                  { return p }

func (p progress) WithAttrs(attrs []slog.Attr) slog.Handler {
	return progress{append(attrs, p.attrs...)}
}

func (p progress) Handle(_ context.Context, r slog.Record) error {
	if strings.HasPrefix(r.Message, "iteration ") {
		return nil // "run" prints the outcome itself
	}
	line := r.Message
	if r.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	r.AddAttrs(p.attrs...)
	var details []string
	r.Attrs(func(a slog.Attr) bool {
		details = append(details, strings.ReplaceAll(a.Key, "_", " ")+": "+a.Value.String())
		return true
	})
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	_, err := fmt.Fprintln(os.Stderr, text.Plain(line))
	return err
}
