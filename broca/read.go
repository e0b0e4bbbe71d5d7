package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/scan"
)

// inner returns a file's name without the store's top folder that holds it.
func inner(file string) string {
	_, name, _ := strings.Cut(file, "/")
	return name
}

// parse reads an entry, which dates from modified if it has no date itself.
func parse(file string, data []byte, modified time.Time) (note.Note, error) {
	n, err := note.Parse(inner(file), data)
	if err != nil {
		return n, err
	}
	n.File, n.Archived = file, strings.HasPrefix(file, archiveDir+"/")
	if n.Created.IsZero() {
		n.Created, n.Undated = modified.UTC().Truncate(time.Second), true
	}
	if end := note.Expiry(n.Entry); !end.IsZero() && !time.Now().Before(end) {
		n.Stale = true
	}
	return n, nil
}

func (d folder) note(file string) (note.Note, error) {
	data, info, err := d.read(file, MaxEntryBytes)
	if err != nil {
		return note.Note{}, err
	}
	return parse(file, data, info.ModTime())
}

// scanned reads a file that a scan of top found.
func (d folder) scanned(top string, f scan.File) (note.Note, error) {
	if f.Err != nil {
		return note.Note{}, f.Err
	}
	return d.note(top + "/" + f.Name)
}

// readAll reads every file under top, oldest first, and notes the unreadable.
func (s *Store) readAll(ctx context.Context, d folder, top string) ([]note.Note, error) {
	files, err := scan.Walk(d.Root, top, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	notes, errs := make([]note.Note, len(files)), make([]error, len(files))
	inParallel(ctx, len(files), func(_, i int) { notes[i], errs[i] = d.scanned(top, files[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var skipped []Problem
	for i, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			skipped = append(skipped, unreadable(top+"/"+files[i].Name, err))
		}
	}
	s.setSkipped(top, skipped)
	notes = slices.DeleteFunc(notes, func(n note.Note) bool { return n.File == "" })
	slices.SortFunc(notes, func(a, b note.Note) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.File, b.File)) })
	return notes, nil
}

func unreadable(file string, err error) Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // without the file's name
	}
	return Problem{File: file, Text: err.Error(), Unreadable: true}
}

// maxWorkers bounds the memory that reading a large store takes.
const maxWorkers = 8

// inParallel calls f for each i below n, until ctx ends. Calls with the same
// worker number never overlap.
func inParallel(ctx context.Context, n int, f func(worker, i int)) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, n)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := w; i < n && ctx.Err() == nil; i += workers {
				f(w, i)
			}
		})
	}
	wg.Wait()
}

func (s *Store) setSkipped(top string, problems []Problem) {
	s.skippedMu.Lock()
	defer s.skippedMu.Unlock()
	s.skipped[top] = problems
}

// Skipped names the files that this Store, when it last looked, had to leave
// out because it could not read them. It does not look again; [Store.Validate] does.
func (s *Store) Skipped() []Problem {
	s.skippedMu.Lock()
	defer s.skippedMu.Unlock()
	all := slices.Concat(s.skipped[knowledgeDir], s.skipped[archiveDir], s.skipped[journalDir])
	slices.SortFunc(all, func(a, b Problem) int { return cmp.Compare(a.File, b.File) })
	return all
}
