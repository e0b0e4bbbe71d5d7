package broca

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// Forget moves an entry's file, unchanged, to the archive.
func (s *Store) Forget(ctx context.Context, ref string) (boucle.Entry, error) {
	return s.changeEntry(ctx, ref, func(f folder, n note.Note) (boucle.Entry, error) {
		if n.Archived {
			return n.Entry, nil
		}
		return f.archive(n)
	})
}

// archive moves n to the archive, under another name if its own is taken there.
func (f folder) archive(n note.Note) (boucle.Entry, error) {
	to := f.fileIn(archiveDir, n.Name)
	for f.has(to) {
		to = f.fileIn(archiveDir, note.Stem(n.Name)+"-"+randomSuffix()+".md")
	}
	return f.moveEntry(n.File, to)
}

// moveEntry moves an entry's file, and returns the entry as it reads there.
func (f folder) moveEntry(from, to string) (boucle.Entry, error) {
	if err := f.move(from, to); err != nil {
		return boucle.Entry{}, err
	}
	n, err := f.readNote(to)
	if err != nil {
		return boucle.Entry{}, err
	}
	return n.Entry, nil
}

// Restore moves an entry back from the archive. If its file name has been
// taken since, the error wraps [ErrExists].
func (s *Store) Restore(ctx context.Context, ref string) (boucle.Entry, error) {
	var restored boucle.Entry
	err := s.change(ctx, func(f folder) error {
		notes, err := s.readNotes(ctx, f, archiveDir)
		if err != nil {
			return err
		}
		from, err := newReference(ref).pick(namesOfNotes(notes))
		if err != nil {
			return fmt.Errorf("in the archive, %w", err)
		}
		to := f.fileIn(knowledgeDir, from.name)
		if f.has(to) {
			return fmt.Errorf("%w in %s: rename one of the two", ErrExists, to)
		}
		restored, err = f.moveEntry(from.path, to)
		return err
	})
	return restored, err
}
