package contextsrc

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/notefile"
)

// priorityAboveNormal keeps a short section in a full prompt for longer than
// what scripts and services have to say.
const priorityAboveNormal = boucle.PriorityNormal + 5

// Goals reads GOALS.md, then the Markdown and text files in goals/ by name.
type Goals struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Optional keeps the prompt and the checks from remarking that there are none, for an agent that has tasks.
	Optional bool
}

// Name returns "goals".
func (Goals) Name() string { return "goals" }

// Gather returns a trusted section for each file.
func (g Goals) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	sections, err := readGoals(it.Dir)
	if err != nil {
		return sections, err // the goals that could be read still count
	}
	if len(sections) > 0 || g.Optional {
		return sections, nil
	}
	return []boucle.Section{{
		Title:    "Goals",
		Text:     "There are none yet. They go in goals/*.md.",
		Trusted:  true,
		Priority: boucle.PriorityGoals,
	}}, nil
}

// Exist reports whether the agent in root has a goal that is not blank.
func (Goals) Exist(root string) (bool, error) {
	sections, err := readGoals(root)
	return len(sections) > 0, err
}

func readGoals(root string) ([]boucle.Section, error) {
	return readNotes(root, "Goals", boucle.PriorityGoals, "GOALS.md", "goals")
}

// Actions reads the notes in actions/ and gates/: what waits for a person.
type Actions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals
}

// Name returns "actions".
func (Actions) Name() string { return "actions" }

// Gather returns a trusted section for each of the first 20 notes, and one that
// counts the rest.
func (Actions) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	const maxShown = 20
	sections, err := readNotes(it.Dir, "Pending action", priorityAboveNormal, "actions", "gates")
	if len(sections) <= maxShown {
		return sections, err
	}
	rest := boucle.Section{
		Title:    "More pending actions",
		Text:     fmt.Sprintf("%d more notes in actions/ and gates/ are not shown.", len(sections)-maxShown),
		Trusted:  true,
		Priority: priorityAboveNormal,
	}
	return append(sections[:maxShown], rest), err
}

// readNotes returns a trusted section for each note that [notefile.Read] finds, also beside an error.
func readNotes(root, title string, priority boucle.Priority, names ...string) ([]boucle.Section, error) {
	notes, err := notefile.Read(root, names...)
	var sections []boucle.Section
	for _, note := range notes {
		sections = append(sections, boucle.Section{
			Title:    title + ": " + note.Path,
			Text:     note.Text,
			Trusted:  true,
			Priority: priority,
		})
	}
	return sections, err
}
