package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/boucle-go/boucle/internal/text"
)

// nothing is the JSON result of a command that has only succeeded.
var nothing = struct{}{}

// printf prints a result. Whoever wrote the text, it cannot command the terminal.
func printf(format string, args ...any) { fmt.Print(text.Plain(fmt.Sprintf(format, args...))) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// show prints value as JSON if that was asked for, and otherwise calls printPlain.
func (v *invocation) show(value any, printPlain func()) error {
	if v.json {
		return writeJSON(os.Stdout, value)
	}
	printPlain()
	return nil
}

// say is show for a result of one line.
func (v *invocation) say(value any, format string, args ...any) error {
	return v.show(value, func() { printf(format+"\n", args...) })
}

// A listing says how to print items as a table.
type listing[T any] struct {
	// empty is printed in place of a table without rows.
	empty  string
	header []string
	row    func(T) []string
}

// show prints items as a table, or as a JSON array.
func (l listing[T]) show(v *invocation, items []T) error {
	return v.show(nonNil(items), func() {
		if len(items) == 0 {
			printf("%s\n", l.empty)
			return
		}
		t := table{l.header}
		for _, item := range items {
			t.add(l.row(item)...)
		}
		t.print()
	})
}

// nonNil makes an empty list print as [] in JSON, and not as null.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }

// A table is rows of cells, which are printed in columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// addField adds a row of a label and its value.
func (t *table) addField(label, format string, args ...any) {
	t.add(label+":", fmt.Sprintf(format, args...))
}

func (t table) print() {
	const maxCell = 2000
	var b strings.Builder
	columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range t {
		var cells []string
		for _, cell := range row {
			cells = append(cells, text.Line(cell, maxCell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a Builder takes everything
	for line := range strings.Lines(b.String()) {
		printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
