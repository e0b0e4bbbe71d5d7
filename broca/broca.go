// Package broca is a memory kept as Markdown files.
package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
)

// A Store is a folder of entries.
type Store struct {
	dir string

	skippedMu sync.Mutex
	skipped   map[string][]Problem // by top folder
}

// Open returns the store in dir.
func Open(dir string) (*Store, error) {
	if dir == "" {
		return nil, errors.New("no memory folder was named")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name a folder for the memory", dir)
	}
	return &Store{dir: dir, skipped: map[string][]Problem{}}, nil
}

// Recall returns the entries that hold the most words of the query.
func (s *Store) Recall(ctx context.Context, q boucle.Query) (hits []boucle.Hit, err error) {
	err = s.view(ctx, func(d folder) error {
		notes, err := s.readAll(ctx, d, knowledgeDir)
		for _, n := range notes {
			h := boucle.Hit{Entry: n.Entry}
			for word := range strings.FieldsSeq(strings.ToLower(q.Text)) {
				if strings.Contains(strings.ToLower(n.Title+" "+n.Content), word) {
					h.Score += n.Confidence
				}
			}
			if h.Score > 0 {
				hits = append(hits, h)
			}
		}
		return err
	})
	slices.SortStableFunc(hits, func(a, b boucle.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), cmp.Or(max(q.Limit, 0), 5))], err
}
