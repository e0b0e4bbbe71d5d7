package broca

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/paths"
)

// The parts of a store's folder.
const (
	knowledgeDir = "knowledge"
	archiveDir   = "archive"
	journalDir   = "journal"
	privateDir   = ".broca" // caches and temporary files, ignored by git
	// keptDir has, in a folder of notes, what Broca keeps beside the entries. A person
	// may well have an archive/ or an INDEX.md of their own.
	keptDir = ".memory"
)

// A shelf says where one folder has its entries. The first of a Store's is its own.
type shelf struct {
	dir     string // absolute
	isNotes bool
	exclude []string // folded, and all from the top of the entries

	number int
	// label starts the id of each entry. It is empty for the Store's own.
	label string
}

// escapeBrackets lets a pattern match a name such as "[Private]" too.
var escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func newShelf(dir string, isNotes bool, exclude []string) *shelf {
	s := &shelf{dir: dir, isNotes: isNotes}
	if isNotes {
		s.exclude = []string{"**/node_modules"}
	}
	for _, pattern := range exclude {
		if inside, ok := strings.CutPrefix(pattern, s.entriesPath()+"/"); ok {
			pattern = "/" + inside
		}
		if strings.HasPrefix(pattern, "./") {
			pattern = strings.TrimPrefix(pattern, ".")
		}
		pattern = strings.TrimRight(terms.Fold(strings.TrimSpace(pattern)), "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if pattern != "**/" {
			pattern = strings.TrimPrefix(pattern, "/")
			s.exclude = append(s.exclude, pattern)
			if literal := escapeBrackets.Replace(pattern); literal != pattern {
				s.exclude = append(s.exclude, literal)
			}
		}
	}
	return s
}

// excludes reports whether the file or folder of that name is left out of the entries.
func (s *shelf) excludes(name string) bool {
	return len(s.exclude) > 0 && paths.Match(s.exclude, terms.Fold(name))
}

// place returns where a part of the store is, such as archiveDir or relationsFile.
func (s *shelf) place(part string) string {
	switch {
	case !s.isNotes:
		return part
	case part == knowledgeDir:
		return "."
	}
	return keptDir + "/" + part
}

// fileIn returns the file that has that name in a part of the store.
func (s *shelf) fileIn(part, name string) string { return path.Join(s.place(part), name) }

// split is the reverse of fileIn.
func (s *shelf) split(file string) (part, name string) {
	kept, isKept := strings.CutPrefix(file, keptDir+"/")
	if s.isNotes && !isKept {
		return knowledgeDir, file
	}
	part, name, _ = strings.Cut(kept, "/")
	return part, name
}

// shown returns a file as results name it.
func (s *shelf) shown(file string) string {
	if s.label == "" {
		return file
	}
	return filepath.Join(s.dir, file)
}

func (s *shelf) entriesPath() string { return filepath.Join(s.dir, s.place(knowledgeDir)) }

// overlaps reports whether the entries of one shelf are among those of the other.
func (s *shelf) overlaps(other *shelf) bool { return s.holds(other) || other.holds(s) }

func (s *shelf) holds(inner *shelf) bool {
	name, isInside := paths.Within(s.entriesPath(), inner.entriesPath())
	isHidden := name != "." && strings.Contains("/"+name, "/.")
	return isInside && !isHidden && !s.excludes(name)
}

// A library has each of a Store's shelves open. A folder that could not be opened has no Root.
type library []folder

// viewLibrary calls fn with all the Store's folders, for reading. It takes no lock.
func (s *Store) viewLibrary(ctx context.Context, fn func(library) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var all library
	var problems []Problem
	for _, shelf := range s.shelves {
		root, err := os.OpenRoot(shelf.dir)
		switch {
		case err == nil:
			defer root.Close()
		case shelf.number > 0: // a drive that is not mounted must not stop the agent
			problems = append(problems, unreadableProblem(shelf.dir, err))
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		all = append(all, folder{Root: root, shelf: shelf})
	}
	s.setSkipped(furtherFolders, problems)
	return fn(all)
}
