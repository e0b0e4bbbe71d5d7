package broca

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// Forget moves an entry's file, unchanged, to the archive.
func (s *Store) Forget(ctx context.Context, ref string) (boucle.Entry, error) {
	return s.changeEntry(ctx, ref, func(d folder, n note.Note) (boucle.Entry, error) {
		if n.Archived {
			return n.Entry, nil
		}
		return d.archive(n.Entry)
	})
}

func (d folder) archive(e boucle.Entry) (boucle.Entry, error) {
	to := archiveDir + "/" + inner(e.File)
	for d.has(to) {
		to = archiveDir + "/" + note.Stem(inner(e.File)) + "-" + unique() + ".md"
	}
	return d.relocate(e.File, to)
}

func (d folder) relocate(from, to string) (boucle.Entry, error) {
	if err := d.move(from, to); err != nil {
		return boucle.Entry{}, err
	}
	n, err := d.note(to)
	return n.Entry, err
}

// Restore moves an entry back from the archive. If its file name has been
// taken since, the error wraps [ErrExists].
func (s *Store) Restore(ctx context.Context, ref string) (e boucle.Entry, err error) {
	err = s.change(ctx, func(d folder) error {
		notes, err := s.readAll(ctx, d, archiveDir)
		if err != nil {
			return err
		}
		found, err := pick(noteNames(notes), ref)
		if err != nil {
			return fmt.Errorf("in the archive, %w", err)
		}
		to := knowledgeDir + "/" + inner(found.file)
		if d.has(to) {
			return fmt.Errorf("%w in %s: rename one of the two", ErrExists, to)
		}
		e, err = d.relocate(found.file, to)
		return err
	})
	return e, err
}

// GCOptions adjust [Store.GC].
type GCOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Apply archives the entries. Without it, GC only lists them.
	Apply bool
	// MaxAge is for how long a doubtful entry may go unused. The default is 365 days.
	MaxAge time.Duration
}

// Garbage is an entry that [Store.GC] would archive, or has.
type Garbage struct {
	boucle.Entry
	// Reason names the rule that it met.
	Reason string `json:"reason"`
}

// doubtful is the confidence below which an entry has to be used to be kept.
const doubtful = 0.7

// GC finds the entries that are superseded, that have a confidence of 0.2 or
// less, or that are below 0.7, old, and were never recalled on this machine.
// Being stale is no reason.
func (s *Store) GC(ctx context.Context, opts GCOptions) ([]Garbage, error) {
	garbage := []Garbage{}
	err := s.viewOrChange(ctx, opts.Apply, func(d folder) error {
		notes, err := s.readAll(ctx, d, knowledgeDir)
		var accessed map[string]struct{ Count int } // the Rust program's record
		if data, _, err := d.read("access_log.json", maxListBytes); err == nil {
			_ = json.Unmarshal(data, &accessed) // to that program too, a damaged one is empty
		}
		for _, n := range notes {
			g := Garbage{Entry: n.Entry}
			switch {
			case n.SupersededBy != "" && n.Confidence <= supersededConfidence:
				g.Reason = "superseded"
			case n.Confidence <= 0.2:
				g.Reason = "very low confidence"
			case n.Confidence < doubtful && time.Since(n.Created) > cmp.Or(opts.MaxAge, 365*24*time.Hour) && accessed[inner(n.File)].Count == 0 && !d.has(usedMark(n.Entry)):
				g.Reason = "old, doubtful and never recalled"
			default:
				continue
			}
			if opts.Apply {
				if g.Entry, err = d.archive(n.Entry); err != nil {
					return err
				}
			}
			garbage = append(garbage, g)
		}
		return err
	})
	return garbage, err
}

func usedMark(e boucle.Entry) string {
	return fmt.Sprintf("%s/used/%x", privateDir, sha256.Sum224([]byte(inner(e.File))))
}

// markUsed spares e from GC. On a read-only folder, there is no GC to fear.
func (d folder) markUsed(ctx context.Context, e boucle.Entry) {
	if e.Confidence < doubtful && !d.has(usedMark(e)) && d.makePrivateDir(ctx) == nil && d.MkdirAll(privateDir+"/used", 0o777) == nil {
		_ = d.WriteFile(usedMark(e), nil, 0o666)
	}
}
