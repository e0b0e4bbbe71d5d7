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

const (
	// veryLowConfidence is the confidence up to which an entry is garbage.
	veryLowConfidence = 0.2
	// trustedConfidence is the confidence from which an entry is kept even if
	// it is never used. An entry below it is doubtful.
	trustedConfidence = 0.7
	defaultMaxAge     = 365 * 24 * time.Hour

	// usedDir holds an empty file for each doubtful entry that has been recalled.
	usedDir = privateDir + "/used"
	// accessLogFile is where the Rust program counted its recalls.
	accessLogFile = "access_log.json"
)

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

// GC finds the entries that are superseded, that have a confidence of 0.2 or
// less, or that are below 0.7, old, and were never recalled on this machine.
// Being stale is no reason. With an error, GC returns what it had archived.
func (s *Store) GC(ctx context.Context, opts GCOptions) ([]Garbage, error) {
	maxAge := cmp.Or(opts.MaxAge, defaultMaxAge)
	garbage := []Garbage{}
	err := s.viewOrChange(ctx, opts.Apply, func(f folder) error {
		notes, err := s.readNotes(ctx, f, knowledgeDir)
		if err != nil {
			return err
		}
		accesses := f.readAccessLog()
		for _, n := range notes {
			reason := f.garbageReason(n, maxAge, accesses)
			if reason == "" {
				continue
			}
			e := n.Entry
			if opts.Apply {
				e, err = f.archive(n)
				if err != nil {
					return err
				}
			}
			garbage = append(garbage, Garbage{Entry: e, Reason: reason})
		}
		return nil
	})
	return garbage, err
}

// garbageReason returns why e is garbage, or "" if it is to be kept.
func (f folder) garbageReason(e note.Note, maxAge time.Duration, accesses accessLog) string {
	if e.SupersededBy != "" && e.Confidence <= supersededConfidence {
		return "superseded"
	}
	if e.Confidence <= veryLowConfidence {
		return "very low confidence"
	}
	if e.Confidence >= trustedConfidence || time.Since(e.Created) <= maxAge {
		return ""
	}
	if accesses[e.Name].Count != 0 || f.has(usedMark(e)) {
		return ""
	}
	return "old, doubtful and never recalled"
}

// An accessLog is the content of accessLogFile, by file name.
type accessLog map[string]struct{ Count int }

// readAccessLog takes a missing or damaged log for an empty one, as the Rust program does.
func (f folder) readAccessLog() accessLog {
	data, _, err := f.read(accessLogFile, maxListBytes)
	if err != nil {
		return nil
	}
	var accesses accessLog
	_ = json.Unmarshal(data, &accesses) // whatever could be decoded still spares its entries
	return accesses
}

// usedMark returns the name of the file that says that e has been recalled.
func usedMark(e note.Note) string {
	return fmt.Sprintf("%s/%x", usedDir, sha256.Sum224([]byte(e.Name)))
}

// markUsed spares e from GC. It ignores failures, since on a read-only folder
// there is no GC to fear. The mark is empty, so it needs no atomic write.
func (s *Store) markUsed(ctx context.Context, f folder, e note.Note) {
	if s.opts.ReadOnly || e.Folder > 0 || e.Confidence >= trustedConfidence {
		return
	}
	mark := usedMark(e)
	if f.has(mark) {
		return
	}
	if err := f.makePrivateDir(ctx); err != nil {
		return
	}
	if err := f.MkdirAll(usedDir, dirMode); err != nil {
		return
	}
	_ = f.WriteFile(mark, nil, fileMode)
}
