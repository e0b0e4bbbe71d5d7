package contextsrc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Goals reads GOALS.md, then the Markdown and text files in goals/ by name.
type Goals struct {
	_ [0]func() // room to grow: no == and no unkeyed literals
}

// Name returns "goals".
func (Goals) Name() string { return "goals" }

// Gather returns a trusted section for each file.
func (Goals) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	sections, err := notes(it.Dir, "Goals", boucle.PriorityGoals, "GOALS.md", "goals")
	if len(sections) == 0 && err == nil {
		sections = []boucle.Section{{Title: "Goals", Text: "There are none yet. They go in goals/*.md.", Trusted: true, Priority: boucle.PriorityGoals}}
	}
	return sections, err
}

// Actions reads the notes in actions/ and gates/: what waits for a person.
type Actions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals
}

// Name returns "actions".
func (Actions) Name() string { return "actions" }

// Gather returns a trusted section for each note.
func (Actions) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	return notes(it.Dir, "Pending action", boucle.PriorityNormal+5, "actions", "gates")
}

// notes reads files, and the notes in folders. One that cannot be read stops no other.
func notes(root, title string, priority boucle.Priority, names ...string) (sections []boucle.Section, errs error) {
	for _, name := range names {
		name, ok := find(root, name)
		if !ok {
			continue
		}
		err := fs.WalkDir(os.DirFS(root), name, func(path string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case d.IsDir() && path != name:
				return fs.SkipDir // such as goals/done
			case d.IsDir() || script.Clutter(d.Name()) || !slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(filepath.Ext(path))):
				return nil
			}
			body, err := textfile.Read(filepath.Join(root, path))
			if errs = errors.Join(errs, err); strings.TrimSpace(body) != "" {
				sections = append(sections, boucle.Section{Title: title + ": " + path, Text: body, Trusted: true, Priority: priority})
			}
			return nil
		})
		errs = errors.Join(errs, err)
	}
	return sections, errs
}

// find returns path as it is spelt on disk, where its last part may differ in
// case. An exact match wins.
func find(root, path string) (string, bool) {
	dir, base := filepath.Split(path)
	files, _ := os.ReadDir(paths.In(root, dir))
	found := ""
	for _, f := range files {
		if f.Name() == base || found == "" && strings.EqualFold(f.Name(), base) {
			found = filepath.Join(dir, f.Name())
		}
	}
	return found, found != ""
}
