package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/scan"
)

// furtherFolders is the part of [Store.Skipped] that names the folders which could not be opened.
const furtherFolders = "also"

// parseNote reads the data of an entry's file. An entry that has no date of its
// own dates from modified.
func (f folder) parseNote(file string, data []byte, modified time.Time) (note.Note, error) {
	part, name := f.split(file)
	n, err := note.Parse(name, data)
	if errors.Is(err, note.ErrEmpty) && f.isNotes {
		n = note.Empty(name) // an editor makes one for every link that is followed
	} else if err != nil {
		return note.Note{}, err
	}
	n.Folder = f.number
	n.ID = f.label + n.ID
	n.File = f.shown(file)
	n.Archived = part == archiveDir
	if n.Created.IsZero() {
		n.Created = modified.UTC().Truncate(time.Second)
		n.Undated = true
	}
	if expiry := note.Expiry(n.Entry); !expiry.IsZero() && !time.Now().Before(expiry) {
		n.Stale = true
	}
	return n, nil
}

func (f folder) readNote(file string) (note.Note, error) {
	data, info, err := f.read(file, MaxEntryBytes)
	if err != nil {
		return note.Note{}, err
	}
	return f.parseNote(file, data, info.ModTime())
}

// readDoc reads the file of a document in the index.
func (folders library) readDoc(doc *index.Doc) (note.Note, error) {
	f := folders[doc.Folder]
	return f.readNote(f.fileIn(knowledgeDir, doc.Name))
}

// walk lists the files in a part of the store.
func (f folder) walk(part string, w *scan.Watcher) ([]scan.File, error) {
	if f.Root == nil {
		return nil, nil
	}
	var skip func(name string) bool
	if part == knowledgeDir && len(f.exclude) > 0 {
		skip = f.excludes
	}
	return scan.Walk(f.Root, f.place(part), skip, w)
}

// readScanned reads a file that a walk of part found.
func (f folder) readScanned(part string, file scan.File) (note.Note, error) {
	if file.Err != nil {
		return note.Note{}, file.Err
	}
	return f.readNote(f.fileIn(part, file.Name))
}

// readNotes returns every entry in a part of the store, oldest first. It leaves out the
// files that cannot be read, and records them for [Store.Skipped].
func (s *Store) readNotes(ctx context.Context, f folder, part string) ([]note.Note, error) {
	files, err := f.walk(part, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	notes := make([]note.Note, len(files))
	errs := make([]error, len(files))
	inParallel(ctx, len(files), func(i int) {
		notes[i], errs[i] = f.readScanned(part, files[i])
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	var skipped []Problem
	for i, err := range errs {
		if isUnreadable(err) {
			skipped = append(skipped, unreadableProblem(f.shown(f.fileIn(part, files[i].Name)), err))
		}
	}
	if f.number == 0 {
		s.setSkipped(part, skipped)
	}

	notes = slices.DeleteFunc(notes, func(n note.Note) bool { return n.File == "" })
	slices.SortFunc(notes, func(a, b note.Note) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.File, b.File))
	})
	return notes, nil
}

// isUnreadable reports whether err says that something is wrong with a scanned
// file. One that has been removed since the scan is no problem.
func isUnreadable(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

func unreadableProblem(file string, err error) Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the Problem names the file already
	}
	return Problem{File: file, Text: err.Error(), Unreadable: true}
}

// maxWorkers bounds the memory that reading a large store takes.
const maxWorkers = 8

// inParallel calls fn for each i below n, until ctx ends.
func inParallel(ctx context.Context, n int, fn func(i int)) {
	if n == 1 {
		fn(0)
		return
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, n)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < n && ctx.Err() == nil; i += workers {
				fn(i)
			}
		})
	}
	running.Wait()
}

func (s *Store) setSkipped(part string, problems []Problem) {
	s.skippedMu.Lock()
	defer s.skippedMu.Unlock()
	s.skipped[part] = problems
}

// Skipped names the files that this Store, when it last looked, had to leave
// out because it could not read them. It does not look again; [Store.Validate] does.
func (s *Store) Skipped() []Problem {
	s.skippedMu.Lock()
	defer s.skippedMu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(s.skipped))...)
	slices.SortFunc(all, func(a, b Problem) int { return cmp.Compare(a.File, b.File) })
	return all
}
