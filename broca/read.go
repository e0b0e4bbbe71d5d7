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

// withoutTopDir returns a file's name without knowledge/, archive/ or journal/.
func withoutTopDir(file string) string {
	_, name, _ := strings.Cut(file, "/")
	return name
}

// parseNote reads the data of an entry's file. An entry that has no date of its
// own dates from modified.
func parseNote(file string, data []byte, modified time.Time) (note.Note, error) {
	n, err := note.Parse(withoutTopDir(file), data)
	if err != nil {
		return note.Note{}, err
	}
	n.File = file
	n.Archived = strings.HasPrefix(file, archiveDir+"/")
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
	return parseNote(file, data, info.ModTime())
}

// readScanned reads a file that a scan of topDir found.
func (f folder) readScanned(topDir string, file scan.File) (note.Note, error) {
	if file.Err != nil {
		return note.Note{}, file.Err
	}
	return f.readNote(topDir + "/" + file.Name)
}

// readNotes returns every entry under topDir, oldest first. It leaves out the
// files that cannot be read, and records them for [Store.Skipped].
func (s *Store) readNotes(ctx context.Context, f folder, topDir string) ([]note.Note, error) {
	files, err := scan.Walk(f.Root, topDir, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	notes := make([]note.Note, len(files))
	errs := make([]error, len(files))
	inParallel(ctx, len(files), func(_, i int) {
		notes[i], errs[i] = f.readScanned(topDir, files[i])
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	var skipped []Problem
	for i, err := range errs {
		if isUnreadable(err) {
			skipped = append(skipped, unreadableProblem(topDir+"/"+files[i].Name, err))
		}
	}
	s.setSkipped(topDir, skipped)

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

// inParallel calls fn for each i below n, until ctx ends. Calls with the same
// worker number never overlap.
func inParallel(ctx context.Context, n int, fn func(worker, i int)) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, n)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < n && ctx.Err() == nil; i += workers {
				fn(worker, i)
			}
		})
	}
	running.Wait()
}

func (s *Store) setSkipped(topDir string, problems []Problem) {
	s.skippedMu.Lock()
	defer s.skippedMu.Unlock()
	s.skipped[topDir] = problems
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
