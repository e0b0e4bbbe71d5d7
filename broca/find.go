package broca

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// Get returns the entry that ref names, which may be in the archive.
func (s *Store) Get(ctx context.Context, ref string) (boucle.Entry, error) {
	var e boucle.Entry
	err := s.view(ctx, func(f folder) error {
		n, err := s.find(ctx, f, ref)
		if err != nil {
			return err
		}
		e = n.Entry
		f.markUsed(ctx, e)
		return nil
	})
	if err != nil {
		return boucle.Entry{}, err
	}
	if e.File == "" { // the store has no folder yet
		return boucle.Entry{}, notFound(ref)
	}
	return e, nil
}

// find reads the entry that ref names.
func (s *Store) find(ctx context.Context, f folder, ref string) (note.Note, error) {
	ref = strings.TrimSpace(ref)
	// The ref may be the full path that the command printed when it stored the entry.
	if relative, err := filepath.Rel(s.dir, ref); err == nil && filepath.IsLocal(relative) {
		ref = relative
	}
	if n, ok := f.readByID(ref); ok {
		return n, nil
	}
	file, err := s.findFile(ctx, f, newReference(ref))
	if err != nil {
		return note.Note{}, err
	}
	return f.readNote(file)
}

// readByID reads the entry whose file is named after its id. That is the usual
// case, and it needs no index.
func (f folder) readByID(id string) (note.Note, bool) {
	if err := checkID(id); err != nil {
		return note.Note{}, false
	}
	n, err := f.readNote(knowledgeDir + "/" + id + ".md")
	if err != nil {
		return note.Note{}, false
	}
	return n, n.ID == id
}

// findFile returns the file that ref fits best. It looks in the archive only
// when no other entry has that very id or file name.
func (s *Store) findFile(ctx context.Context, f folder, ref reference) (string, error) {
	ix, err := s.currentIndex(ctx, f)
	if err != nil {
		return "", err
	}
	names := namesInIndex(ix)
	_, best := ref.bestFits(names)
	if best >= fitsFile {
		return ref.pickFile(names)
	}

	archived, err := s.readNotes(ctx, f, archiveDir)
	if err != nil {
		return "", err
	}
	archivedNames := namesOfNotes(archived)
	if _, bestArchived := ref.bestFits(archivedNames); bestArchived > best {
		names = archivedNames
		best = bestArchived
	}

	// If the caller means a file that cannot be read, no other entry will do.
	for _, problem := range s.Skipped() {
		if ref.fitTo(entryName{file: problem.File}) > best {
			return "", fmt.Errorf("cannot read %s", problem)
		}
	}
	return ref.pickFile(names)
}
