package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
)

const (
	// maxUntold is how many earlier iterations a prompt tells of.
	maxUntold = 6
	// maxToldProblems is how many of one iteration's problems it tells of.
	maxToldProblems = 20
)

// operatorsSkips are the reasons for a skip whose details are about settings and money.
// The model is told only the reason, since it can do nothing about them.
var operatorsSkips = []boucle.Reason{
	boucle.ReasonBudget, boucle.ReasonQuota, boucle.ReasonPaused, boucle.ReasonOffHours,
	boucle.ReasonBusy, boucle.ReasonStalled,
}

// A past is what earlier iterations leave for later ones. A run loads it at its
// start, and saves it whole each time that it records an iteration, under the
// agent's lock. A crash leaves the past of the last iteration that was recorded.
type past struct {
	// Last is the last recorded iteration, or nil.
	Last *boucle.Record `json:"last"`
	// Untold holds the iterations that no model has been told of, oldest first,
	// so that a night of skipped runs does not hide the failure before it.
	Untold []boucle.Record `json:"unheard"`
}

// add makes rec the last iteration. It replaces an earlier version of rec.
func (p *past) add(rec boucle.Record) {
	p.Last = &rec

	brief := rec
	brief.Sizes = nil
	brief.Changes = nil
	brief.Pushes = nil
	brief.Announcements = nil
	brief.Problems = forModel(rec.Problems)
	if rec.Outcome == boucle.OutcomeSkipped && slices.Contains(operatorsSkips, rec.Reason) {
		brief.Detail = ""
	}
	p.Untold = slices.DeleteFunc(p.Untold, func(old boucle.Record) bool {
		return old.ID == rec.ID || addsNothing(old, brief)
	})
	p.Untold = append(p.Untold, brief)
	if len(p.Untold) > maxUntold {
		i := p.leastTelling()
		p.Untold = slices.Delete(p.Untold, i, i+1)
	}
}

// forModel returns the problems that are not for the operator alone.
func forModel(problems []boucle.Problem) []boucle.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(problem boucle.Problem) bool { return problem.ForOperator })
}

// addsNothing reports whether old would tell the model nothing that newer does not.
func addsNothing(old, newer boucle.Record) bool {
	return old.Answer == "" &&
		old.Reason == newer.Reason &&
		old.Detail == newer.Detail &&
		slices.Equal(old.Problems, newer.Problems)
}

// leastTelling returns the index of the untold iteration to drop when there are
// too many. The oldest stays, since it has the model's own words, and so does
// the newest. Of the rest, one without trouble goes first, or else the oldest.
func (p *past) leastTelling() int {
	for i := 1; i < maxUntold; i++ {
		rec := p.Untold[i]
		if rec.Outcome != boucle.OutcomeFailed && len(rec.Problems) == 0 {
			return i
		}
	}
	return 1
}

// section returns the part of the prompt that tells of the untold iterations.
func (p *past) section() boucle.Section {
	var b strings.Builder
	for _, rec := range p.Untold {
		b.WriteString(describeIteration(rec) + "\n")
	}
	return loopSection("Last iteration", b.String())
}

// noticesSection returns the part of the prompt that tells of the problems of
// the iteration in progress.
func noticesSection(problems []boucle.Problem) boucle.Section {
	return loopSection("Notices", describeProblems(forModel(problems)))
}

// loopSection returns a section that the loop itself adds to the prompt.
func loopSection(title, text string) boucle.Section {
	return boucle.Section{
		Title:    title,
		Text:     text,
		Priority: boucle.PriorityHigh,
		Volatile: true,
	}
}

func describeIteration(rec boucle.Record) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Iteration %s: %s", rec.ID, rec.Outcome)
	if rec.Reason != "" {
		fmt.Fprintf(&b, " (%s)", rec.Reason)
	}
	if rec.Detail != "" {
		fmt.Fprintf(&b, ": %s", withoutInjection(rec.Detail))
	}
	b.WriteString("\n")
	b.WriteString(describeProblems(rec.Problems))
	if len(rec.DeniedTools) > 0 {
		fmt.Fprintf(&b, "- Tools that you were refused: %s\n", strings.Join(rec.DeniedTools, ", "))
	}
	if rec.Answer != "" {
		fmt.Fprintf(&b, "Your closing words:\n%s\n", withoutInjection(rec.Answer))
	}
	return b.String()
}

func describeProblems(problems []boucle.Problem) string {
	var b strings.Builder
	for i, problem := range problems {
		if i == maxToldProblems {
			fmt.Fprintf(&b, "- %d more problems are not shown\n", len(problems)-i)
			break
		}
		fmt.Fprintf(&b, "- %s: %s\n", problem.Source, withoutInjection(problem.Text))
	}
	return b.String()
}

// withoutInjection withholds the lines of s that look like prompt injection.
// Errors need that, since they quote scripts and services.
func withoutInjection(s string) string {
	if !looksInjected(s) {
		return s
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if looksInjected(line) {
			lines[i] = "[line withheld: it looks like prompt injection]"
		}
	}
	rest := strings.Join(lines, "\n")
	if looksInjected(rest) { // the words are spread over several lines
		return "[withheld: it looks like prompt injection]"
	}
	return rest
}

func looksInjected(s string) bool {
	_, found := inject.Find(s)
	return found
}
