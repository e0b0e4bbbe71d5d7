package broca

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/text"
)

// maxOutlineBytes bounds a list of headings.
const maxOutlineBytes = 1200

// PartOptions say what [Store.GetPart] is to return of an entry. The zero value is all of it.
type PartOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Section is a heading, in any letter case, or a part of one that fits no other.
	// The part runs from there to the next heading that is not below it.
	Section string
	// FromLine and ToLine are the first and the last line, as the file numbers them.
	FromLine, ToLine int
	// MaxTokens, if set, divides the part into pages of about that many. A page holds
	// at least one passage.
	MaxTokens int
	// Page chooses one of those, from 1.
	Page int
}

// A Part is an entry with only some of its Content.
type Part struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	boucle.Entry
	// Line and EndLine are the first and the last line of Content in the entry's file.
	Line    int `json:"line"`
	EndLine int `json:"end_line"`
	// Page says which of the Pages this is.
	Page  int `json:"page"`
	Pages int `json:"pages"`
}

// GetPart returns a section or a range of lines of the entry that ref names.
func (s *Store) GetPart(ctx context.Context, ref string, opts PartOptions) (Part, error) {
	n, err := s.get(ctx, ref)
	if err != nil {
		return Part{}, err
	}
	part, _, err := partOf(n, opts)
	return part, err
}

// A clip is the stretch of a passage that a part has.
type clip struct {
	passage    markdown.Passage
	start, end int
}

// partOf also returns the passages that the part is made of.
func partOf(n note.Note, opts PartOptions) (Part, []clip, error) {
	start, end, err := rangeOf(n, opts)
	if err != nil {
		return Part{}, nil, fmt.Errorf("%s: %w", n.File, err)
	}
	pages := [][]clip{nil}
	tokens := 0
	for _, passage := range markdown.Passages(n.Content) {
		c := clip{passage: passage, start: max(passage.Start, start), end: min(passage.End, end)}
		if c.start >= c.end {
			continue
		}
		size := text.Tokens(n.Content[c.start:c.end]) + 1
		if opts.MaxTokens > 0 && tokens > 0 && tokens+size > opts.MaxTokens {
			pages = append(pages, nil)
			tokens = 0
		}
		pages[len(pages)-1] = append(pages[len(pages)-1], c)
		tokens += size
	}

	part := Part{Entry: n.Entry, Page: max(opts.Page, 1), Pages: len(pages)}
	if part.Page > part.Pages {
		return Part{}, nil, fmt.Errorf("%s: there is no page %d, as the last is %d", n.File, part.Page, part.Pages)
	}
	clips := pages[part.Page-1]
	end = start
	if len(clips) > 0 {
		start = clips[0].start
		end = clips[len(clips)-1].end
	}
	part.Content = n.Content[start:end]
	part.Line = n.LineAt(start)
	part.EndLine = n.LineAt(end)
	return part, clips, nil
}

// rangeOf returns the offsets in n's content between which the part lies.
func rangeOf(n note.Note, opts PartOptions) (start, end int, err error) {
	end = len(n.Content)
	if opts.Section != "" {
		start, end, err = findSection(n, opts.Section)
		if err != nil {
			return 0, 0, err
		}
	}
	first, last := n.LineAt(start), n.LineAt(end)
	if opts.FromLine > last || opts.ToLine != 0 && opts.ToLine < max(first, opts.FromLine) {
		return 0, 0, fmt.Errorf("that text is on lines %d to %d: choose a range among those", first, last)
	}
	start = max(start, n.StartOfLine(opts.FromLine))
	if opts.ToLine != 0 && opts.ToLine < last {
		end = min(end, n.StartOfLine(opts.ToLine+1)-len("\n"))
	}
	return start, end, nil
}

// findSection returns the offsets of the section that heading names, with those below it.
func findSection(n note.Note, heading string) (start, end int, err error) {
	wanted := terms.Fold(strings.Trim(heading, "# \t"))
	sections := markdown.Sections(n.Content)
	var found []int
	for _, fits := range []func(s markdown.Section) bool{
		func(s markdown.Section) bool { return terms.Fold(s.Path) == wanted },
		func(s markdown.Section) bool {
			return strings.HasSuffix(terms.Fold(s.Path), markdown.HeadingSeparator+wanted)
		},
		func(s markdown.Section) bool { return strings.Contains(terms.Fold(s.Title), wanted) },
	} {
		for i, section := range sections {
			if section.Level > 0 && fits(section) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}

	switch {
	case len(found) == 0 && terms.Fold(n.Title) == wanted:
		return 0, len(n.Content), nil
	case len(found) == 0:
		return 0, 0, fmt.Errorf("no heading fits %q; it has: %s",
			text.Line(heading, maxOutlineBytes), outline(n, sections))
	case len(found) > 1:
		var candidates []markdown.Section
		for _, i := range found {
			candidates = append(candidates, sections[i])
		}
		return 0, 0, fmt.Errorf("%d headings fit; name one, or give its lines: %s", len(found), outline(n, candidates))
	}
	section := sections[found[0]]
	after := sections[found[0]+1:]
	if i := slices.IndexFunc(after, func(s markdown.Section) bool { return s.Level <= section.Level }); i >= 0 {
		return section.Start, after[i].Start - len("\n"), nil
	}
	return section.Start, len(n.Content), nil
}

// outline lists the first of sections, with their lines. It leaves out a heading with a marker.
func outline(n note.Note, sections []markdown.Section) string {
	var list strings.Builder
	for _, section := range sections {
		if list.Len() > maxOutlineBytes {
			return list.String() + "…"
		}
		if section.Level > 0 && checkMarkers(section.Path) == nil {
			fmt.Fprintf(&list, "%s (line %d); ", section.Path, n.LineAt(section.Start))
		}
	}
	if list.Len() == 0 {
		return "none"
	}
	return strings.TrimSuffix(list.String(), "; ")
}
