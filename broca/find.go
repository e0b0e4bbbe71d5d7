package broca

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/paths"
)

// Get returns the entry that ref names, which may be in the archive.
func (s *Store) Get(ctx context.Context, ref string) (boucle.Entry, error) {
	n, err := s.get(ctx, ref)
	return n.Entry, err
}

// get is [Store.Get] for the whole note.
func (s *Store) get(ctx context.Context, ref string) (note.Note, error) {
	var n note.Note
	err := s.viewLibrary(ctx, func(folders library) error {
		var err error
		n, err = s.findIn(ctx, folders, ref)
		if err != nil {
			return err
		}
		s.markUsed(ctx, folders[0], n)
		return nil
	})
	return n, err
}

// findOwn reads the entry that ref names, for a change. It refuses one in a further folder.
func (s *Store) findOwn(ctx context.Context, ref string) (note.Note, error) {
	var n note.Note
	err := s.viewLibrary(ctx, func(folders library) error {
		var err error
		n, err = s.findIn(ctx, folders, ref)
		return err
	})
	if err != nil {
		return note.Note{}, err
	}
	if n.Folder > 0 {
		return note.Note{}, fmt.Errorf("%s is in %w", n.File, ErrReadOnly)
	}
	// Among a person's notes, a mistyped name is too likely to be a part of another's.
	if s.opts.Notes && newReference(s.shortRef(ref)).fitTo(nameOfNote(n)) == fitsPart {
		return note.Note{}, fmt.Errorf("%w has the very name %q: to change %s, give its whole name",
			ErrNotFound, ref, n.File)
	}
	return n, nil
}

// findIn reads the entry that ref names.
func (s *Store) findIn(ctx context.Context, folders library, ref string) (note.Note, error) {
	ref = strings.TrimSpace(ref)
	if !folders.isFurther(ref) {
		ref = s.shortRef(ref)
	}
	if n, ok := folders[0].readByID(ref); ok {
		return n, nil
	}
	name, err := s.findName(ctx, folders, newReference(ref))
	if err != nil {
		return note.Note{}, err
	}
	return folders[name.shelf].readNote(name.path)
}

// shortRef shortens a full path, such as the command prints when it stores an entry.
func (s *Store) shortRef(ref string) string {
	ref = strings.TrimSpace(ref)
	if relative, isInside := paths.Within(s.dir, ref); isInside {
		return relative
	}
	return ref
}

// isFurther reports whether path is in one of the further folders.
func (folders library) isFurther(path string) bool {
	for _, f := range folders[1:] {
		if strings.HasPrefix(path, f.dir+string(filepath.Separator)) {
			return true
		}
	}
	return false
}

// readByID reads the entry whose file is named after its id. That is the usual
// case, and it needs no index. It follows links, so it is not for a folder with exclusions.
func (f folder) readByID(id string) (note.Note, bool) {
	if f.Root == nil || checkID(id) != nil || len(f.exclude) > 0 {
		return note.Note{}, false
	}
	n, err := f.readNote(f.fileIn(knowledgeDir, id+".md"))
	if err != nil {
		return note.Note{}, false
	}
	return n, n.ID == id
}

// findName returns the entry that ref fits best. It looks in the archive and in the
// further folders only when no other entry has that very id or file name.
func (s *Store) findName(ctx context.Context, folders library, ref reference) (entryName, error) {
	ix, err := s.currentIndex(ctx, folders)
	if err != nil {
		return entryName{}, err
	}
	names := folders[0].namesIn(ix)
	_, best := ref.bestFits(names)
	if best >= fitsBase {
		return ref.pick(names)
	}

	archived, err := s.readNotes(ctx, folders[0], archiveDir)
	if err != nil {
		return entryName{}, err
	}
	var further []entryName
	for _, f := range folders[1:] {
		further = append(further, f.namesIn(ix)...)
	}
	for _, others := range [][]entryName{namesOfNotes(archived), further} {
		if _, fit := ref.bestFits(others); fit > best {
			names = others
			best = fit
		}
	}

	if best == noFit || best == fitsPart && s.opts.Notes {
		if called := s.namesCalled(folders, ix, ref.text); len(called) > 0 {
			return onlyOne(ref, called)
		}
	}

	// If the caller means a file that cannot be read, no other entry will do.
	for _, problem := range s.Skipped() {
		_, name := folders[0].split(problem.File)
		if ref.fitTo(entryName{file: problem.File, name: name}) > best {
			return entryName{}, fmt.Errorf("cannot read %s", problem)
		}
	}
	return ref.pick(names)
}

// namesCalled returns the entries that have text as their title or as an alias.
func (s *Store) namesCalled(folders library, ix *index.Index, text string) []entryName {
	analyzer := s.cache.analyzer()
	defer s.cache.analyzers.Put(analyzer)
	var names []entryName
	for _, doc := range ix.Called(analyzer, text) {
		names = append(names, folders[doc.Folder].nameOf(doc))
	}
	return names
}
