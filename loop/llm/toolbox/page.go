package toolbox

import (
	"fmt"
	"iter"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
)

// A page selects a part of a long result.
type page struct {
	// skip is how many lines come before it. Limit is the most that it has, or zero.
	skip, limit int
	// firstOffset is the offset by which the tool calls its first line.
	firstOffset int
	maxBytes    int
}

// of returns the page's lines, and then how to get the next page, if there is one. It returns ""
// if there are no lines at all. It takes no more lines than it needs.
func (p page) of(lines iter.Seq[string]) string {
	var out strings.Builder
	seen := 0
	for line := range lines {
		seen++
		shown := seen - 1 - p.skip
		if shown < 0 {
			continue
		}
		if shown > 0 && (shown == p.limit || out.Len()+len(line) > p.maxBytes) {
			fmt.Fprintf(&out, "[There is more: call again with offset=%d.]\n", seen-1+p.firstOffset)
			break
		}
		out.WriteString(text.Head(line, p.maxBytes))
		if len(line) > p.maxBytes {
			fmt.Fprintf(&out, " [This line of %d bytes is cut.]", len(line))
		}
		out.WriteByte('\n')
	}
	if seen > 0 && seen <= p.skip {
		return fmt.Sprintf("[The offset is past the end: there are %d lines.]", seen)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// linesOf splits text, whose last line need not be ended.
func linesOf(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(s, "\n"), "\n")
}
