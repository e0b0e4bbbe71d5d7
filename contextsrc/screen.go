package contextsrc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// screenSource is the Source of the problems that a Screen reports.
	screenSource = "screen"
	// idBytes is how much of a text's hash makes its id.
	idBytes = 12
	// maxTitleBytes and maxRunnerErrorBytes bound what a problem quotes.
	maxTitleBytes       = 120
	maxRunnerErrorBytes = 300
)

// The reasons for withholding a text, other than a marker that it holds.
const (
	reasonFlagged    = "the screening model flagged it"
	reasonUnscreened = "it could not be screened"
	reasonDismissed  = "a person has refused it"
)

// Screen wraps a source, and withholds each of its untrusted sections that
// looks like prompt injection. It is a filter, not a boundary: some will pass.
type Screen struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Source is required.
	Source boucle.ContextSource
	// Runner, if set, is asked about what has passed the check for well-known
	// markers. Its verdicts are kept in the State, so unchanged text costs nothing.
	Runner boucle.LLMRunner
	// FailOpen lets text through when Runner fails, panics or answers nonsense.
	FailOpen bool
	// StateDir, if set, keeps the last 200 withheld texts for review. It should
	// be out of the model's reach.
	StateDir string
}

// A candidate is an untrusted section that is being screened. It lasts for one
// call of Gather. While the model is asked, one goroutine owns each candidate.
type candidate struct {
	// section points into the list that Gather returns.
	section *boucle.Section
	// text is the section's title and text, without secrets, and id is its hash.
	text, id string
	// marker names the sign of injection that text holds. It is empty if there
	// is none, or if a person has allowed the text.
	marker string
	// verdict is the saved one, or the model's new one, or else zero.
	verdict verdict
	// runnerErr says why the model gave no verdict.
	runnerErr error
}

// Name returns the source's name.
func (s Screen) Name() string { return s.Source.Name() }

// Gather returns the source's sections, with a note in place of each one that
// is withheld. A preview does not call Runner.
func (s Screen) Gather(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	// A source may return sections beside an error, and those need screening too.
	sections, sourceErr := s.Source.Gather(ctx, it)
	sections = slices.Clone(sections)
	isUntrusted := func(section boucle.Section) bool { return !section.Trusted }
	if !slices.ContainsFunc(sections, isUntrusted) {
		return sections, sourceErr
	}

	// If the saved verdicts cannot be read, every text is screened anew.
	verdicts, loadErr := loadVerdicts(it.State)
	candidates := findCandidates(sections, verdicts, it.Secrets())
	if s.Runner != nil && !it.DryRun {
		s.askAboutAll(ctx, it, candidates)
	}
	for _, c := range candidates {
		if c.runnerErr != nil {
			reportUnscreened(it, c.runnerErr)
		}
		if reason := s.reasonToWithhold(c, it.DryRun); reason != "" {
			s.withhold(it, c, reason)
		}
	}
	return sections, errors.Join(sourceErr, loadErr)
}

// findCandidates returns the sections that need screening, each with what is
// known of it without a model.
func findCandidates(sections []boucle.Section, verdicts map[string]verdict, secrets []string) []*candidate {
	var candidates []*candidate
	for i, section := range sections {
		if section.Trusted || strings.TrimSpace(section.Text) == "" {
			continue
		}
		c := &candidate{section: &sections[i]}
		c.text = secret.Redact(section.Title+"\n\n"+section.Text, secrets)
		c.id = textID(c.text)
		c.verdict = verdicts[c.id]
		if marker, found := inject.Find(c.text); found && !c.verdict.ByPerson {
			c.marker = marker
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func reportUnscreened(it *boucle.Iteration, err error) {
	it.AddProblem(boucle.Problem{
		Source:      screenSource,
		Text:        "text could not be screened: " + text.Line(err.Error(), maxRunnerErrorBytes),
		NeedsPerson: boucle.NeedsPerson(err),
		ForOperator: true,
	})
}

// reasonToWithhold returns "" for a text that may pass.
func (s Screen) reasonToWithhold(c *candidate, preview bool) string {
	switch {
	case c.verdict.Dismissed:
		return reasonDismissed
	case c.marker != "":
		return "it holds " + c.marker
	case s.Runner == nil:
		return ""
	case preview && !c.verdict.exists():
		return ""
	case c.runnerErr != nil && s.FailOpen:
		return ""
	case c.runnerErr != nil:
		return reasonUnscreened
	case c.verdict.Safe:
		return ""
	}
	return reasonFlagged
}

// withhold puts a note in place of c's section, saves the text for review, and
// reports a problem.
func (s Screen) withhold(it *boucle.Iteration, c *candidate, reason string) {
	if _, found := inject.Find(c.section.Title); found {
		c.section.Title = s.Name()
	}
	c.section.Text = "[withheld: " + reason + "]"
	if reason == reasonDismissed {
		return
	}

	problem := boucle.Problem{
		Source: screenSource,
		Key:    s.Name(),
		Text:   fmt.Sprintf("%q was withheld, since %s", text.Line(c.section.Title, maxTitleBytes), reason),
		// The note in the section tells the model.
		ForOperator: true,
	}
	if s.StateDir != "" && !it.DryRun {
		// A person is told of each text once. One that could not be screened
		// may well pass at the next try.
		problem.NeedsPerson = !s.hasWithheld(c.id) && reason != reasonUnscreened
		if err := s.saveWithheld(c.id, c.text); err != nil {
			problem.Text += ", and could not be kept: " + err.Error()
		} else {
			review := it.Wording.Command("screen show "+c.id, "contextsrc.Screen.Withheld (ID "+c.id+")")
			problem.Text += "; a person can review it with " + review
		}
	}
	it.AddProblem(problem)
}
