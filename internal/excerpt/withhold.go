package excerpt

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
)

// Withheld stands for a short text, such as a title, that has a prompt-injection marker.
const Withheld = "[withheld]"

// Withhold returns passages with a note in the place of each that has a prompt-injection
// marker. It has to come before any cut, which could take the marker and leave the rest.
func Withhold(passages []boucle.Passage) []boucle.Passage {
	passages = slices.Clone(passages)
	for i, p := range passages {
		if _, found := inject.Find(p.Heading); found {
			passages[i].Heading = Withheld
		}
	}
	// A marker may also run from one passage into the next, or be spread over several.
	for _, together := range []int{1, 2, len(passages)} {
		for first := 0; first+together <= len(passages); first++ {
			withholdIfMarked(passages[first : first+together])
		}
	}
	return passages
}

func withholdIfMarked(passages []boucle.Passage) {
	var texts []string
	for _, p := range passages {
		if !isWithheld(p) {
			texts = append(texts, p.Text)
		}
	}
	marker, found := inject.Find(strings.Join(texts, "\n"))
	if !found {
		return
	}
	for i := range passages {
		passages[i].Text = "[withheld: it holds " + marker + "]"
		passages[i].Focus = withheldFocus
	}
}

// withheldFocus marks a passage that Withhold has replaced, which its own text could only imitate.
const withheldFocus = -1

func isWithheld(p boucle.Passage) bool { return p.Focus == withheldFocus }
