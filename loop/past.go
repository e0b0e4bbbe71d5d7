package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
)

const pastKey = "loop.past"

// past is what earlier iterations leave for later ones.
type past struct {
	Last *boucle.Record `json:"last"`
	// Unheard holds the iterations that no model has been told of, so that a
	// night of skipped runs does not hide the failure before it.
	Unheard []boucle.Record `json:"unheard"`
}

func (p *past) add(rec boucle.Record) {
	p.Last = &rec
	brief := rec
	brief.Sizes, brief.Changes, brief.Pushes = nil, nil, nil
	p.Unheard = slices.DeleteFunc(p.Unheard, func(old boucle.Record) bool {
		return old.ID == rec.ID ||
			old.Answer == "" && old.Reason == rec.Reason && old.Detail == rec.Detail && slices.Equal(old.Problems, rec.Problems)
	})
	if p.Unheard = append(p.Unheard, brief); len(p.Unheard) > 6 {
		// The oldest has the model's own words. Of the rest, a quiet one goes first.
		i := slices.IndexFunc(p.Unheard[1:6], func(r boucle.Record) bool { return r.Outcome != boucle.OutcomeFailed && len(r.Problems) == 0 })
		p.Unheard = slices.Delete(p.Unheard, 1+max(i, 0), 2+max(i, 0))
	}
}

func (p *past) section() boucle.Section {
	var b strings.Builder
	for _, rec := range p.Unheard {
		fmt.Fprintf(&b, "Iteration %s: %s", rec.ID, rec.Outcome)
		if rec.Reason != "" {
			fmt.Fprintf(&b, " (%s): %s", rec.Reason, screened(rec.Detail))
		}
		b.WriteString("\n" + problemLines(rec.Problems))
		if len(rec.DeniedTools) > 0 {
			fmt.Fprintf(&b, "- Tools that you were refused: %s\n", strings.Join(rec.DeniedTools, ", "))
		}
		if rec.Answer != "" {
			fmt.Fprintf(&b, "Your closing words:\n%s\n", screened(rec.Answer))
		}
		b.WriteString("\n")
	}
	return boucle.Section{Title: "Last iteration", Text: b.String(), Priority: boucle.PriorityHigh, Volatile: true}
}

func problemsSection(problems []boucle.Problem) boucle.Section {
	return boucle.Section{Title: "Notices", Text: problemLines(problems), Priority: boucle.PriorityHigh, Volatile: true}
}

func problemLines(problems []boucle.Problem) string {
	var b strings.Builder
	for _, p := range problems {
		fmt.Fprintf(&b, "- %s: %s\n", p.Source, screened(p.Text))
	}
	return b.String()
}

// screened withholds the lines that hold an injection marker: errors quote
// scripts and services.
func screened(s string) string {
	if _, found := inject.Find(s); !found {
		return s
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if _, found := inject.Find(line); found {
			lines[i] = "[line withheld: it looks like prompt injection]"
		}
	}
	s = strings.Join(lines, "\n")
	if _, found := inject.Find(s); found {
		return "[withheld: it looks like prompt injection]"
	}
	return s
}
