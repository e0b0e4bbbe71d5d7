package contextsrc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/textfile"
)

// priorityAboveNormal keeps a short section in a full prompt for longer than
// what scripts and services have to say.
const priorityAboveNormal = boucle.PriorityNormal + 5

// Goals reads GOALS.md, then the Markdown and text files in goals/ by name.
type Goals struct {
	_ [0]func() // room to grow: no == and no unkeyed literals
}

// Name returns "goals".
func (Goals) Name() string { return "goals" }

// Gather returns a trusted section for each file.
func (Goals) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	sections, err := readGoals(it.Dir)
	if err != nil {
		return sections, err // the goals that could be read still count
	}
	if len(sections) > 0 {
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

// readNotes returns a trusted section for each note that is not blank. A name
// is that of a note or of a folder of notes. A note that cannot be read stops
// no other, so there may be both sections and an error.
func readNotes(root, title string, priority boucle.Priority, names ...string) ([]boucle.Section, error) {
	var sections []boucle.Section
	var errs []error
	for _, name := range names {
		notes, err := listNotes(root, name)
		if err != nil {
			errs = append(errs, err)
		}
		for _, path := range notes {
			body, err := textfile.Read(filepath.Join(root, path))
			if err != nil {
				errs = append(errs, err)
			}
			if strings.TrimSpace(body) == "" {
				continue
			}
			sections = append(sections, boucle.Section{
				Title:    title + ": " + path,
				Text:     body,
				Trusted:  true,
				Priority: priority,
			})
		}
	}
	return sections, errors.Join(errs...)
}

// listNotes returns the path of the named note, or the paths of the notes
// directly in the named folder. They are relative to root.
func listNotes(root, name string) ([]string, error) {
	start, found := findFile(root, name)
	if !found {
		return nil, nil
	}
	var notes []string
	err := fs.WalkDir(os.DirFS(root), start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != start {
			return fs.SkipDir // such as goals/done
		}
		if isNote(entry) {
			notes = append(notes, path)
		}
		return nil
	})
	return notes, err
}

func isNote(entry fs.DirEntry) bool {
	if entry.IsDir() || script.Clutter(entry.Name()) {
		return false
	}
	switch strings.ToLower(filepath.Ext(entry.Name())) {
	case ".md", ".markdown", ".txt":
		return true
	}
	return false
}

// findFile returns path as it is spelt on disk, where its last part may differ
// in case, and reports whether it is there. An exact match wins.
func findFile(root, path string) (string, bool) {
	dir, base := filepath.Split(path)
	entries, _ := os.ReadDir(paths.In(root, dir)) // a folder that cannot be listed counts as empty
	found := ""
	for _, entry := range entries {
		if entry.Name() == base {
			return filepath.Join(dir, base), true
		}
		if found == "" && strings.EqualFold(entry.Name(), base) {
			found = filepath.Join(dir, entry.Name())
		}
	}
	return found, found != ""
}
