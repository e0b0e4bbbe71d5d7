package hooks

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
)

const (
	// noisyChanges is how many times running an input has to change, as a clock
	// does, to count as noise.
	noisyChanges = 3
	// inputHashSize is how many bytes of an input's hash are kept.
	inputHashSize = 8
	// settingsInput names the input that stands for the files in [Stall.Settings].
	// No section has such a title, which is one line.
	settingsInput = "\nsettings"
)

// inputs holds a hash of each thing whose change may end a stall, by its title.
type inputs map[string]string

// readInputs returns the iteration's sections that are not volatile, and the settings.
// Sections with the same title share one hash.
func (h Stall) readInputs(it *boucle.Iteration) inputs {
	in := inputs{}
	for _, section := range it.Sections {
		if !section.Volatile {
			in.add(section.Title, section.Text)
		}
	}
	for _, file := range h.Settings {
		content, _ := os.ReadFile(paths.In(it.Dir, file)) // a missing file counts as empty
		in.add(settingsInput, string(content))
	}
	return in
}

func (in inputs) add(title, text string) {
	sum := sha256.Sum256([]byte(in[title] + text))
	in[title] = fmt.Sprintf("%x", sum[:inputHashSize])
}

// changedSince returns the titles whose hash is not the one in earlier.
func (in inputs) changedSince(earlier inputs) []string {
	var titles []string
	for title, hash := range in {
		if earlier[title] != hash {
			titles = append(titles, title)
		}
	}
	return titles
}

// hasNews reports whether an input has changed that is not noise.
func (s *stallState) hasNews(now inputs) bool {
	// A short stall has had few chances to see a change, so fewer make an input noise.
	chances := s.Count - 1
	noisy := max(1, min(noisyChanges, chances))
	for _, title := range now.changedSince(s.Inputs) {
		if title == settingsInput && s.Inputs[title] == "" {
			continue // the first release kept no hash of them
		}
		if title == settingsInput || s.Changes[title] < noisy {
			return true
		}
	}
	return false
}

// hasNewGoal reports whether a goal has changed since the count began.
func (s *stallState) hasNewGoal(now inputs, sections []boucle.Section) bool {
	changed := now.changedSince(s.Inputs)
	isChangedGoal := func(section boucle.Section) bool {
		return section.Priority >= boucle.PriorityGoals && slices.Contains(changed, section.Title)
	}
	return s.Count > 0 && slices.ContainsFunc(sections, isChangedGoal)
}
