// Package relevance measures a search engine on sets with relevance labels.
package relevance

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// A Doc is a line of corpus.jsonl.
type Doc struct {
	ID, Title, Text string
	Created         time.Time
}

// A Query is a line of queries.jsonl.
type Query struct {
	Text     string
	Relevant []string
}

// Read decodes a file of JSON lines.
func Read[T Doc | Query](path string) (all []T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for dec := json.NewDecoder(f); dec.More(); {
		var v T
		if err := dec.Decode(&v); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// Write makes a store of docs in dir, without the wait for the disk that
// Remember has. Those with no date share one.
func Write(dir string, docs []Doc) error {
	dir = filepath.Join(dir, "knowledge")
	err := os.MkdirAll(dir, 0o755)
	for _, d := range docs {
		if d.Created.IsZero() {
			d.Created = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		if err == nil {
			e := boucle.Entry{ID: d.ID, Title: d.Title, Content: d.Text, Created: d.Created, Type: note.DefaultType, Confidence: note.DefaultConfidence}
			err = os.WriteFile(filepath.Join(dir, d.ID+".md"), note.Format(e), 0o644)
		}
	}
	return err
}

// A Score sums the measures of several queries.
type Score struct{ queries, recall, ndcg float64 }

// Add counts the ten best ids that an engine returned for q.
func (s *Score) Add(q Query, ids []string) {
	var gain, ideal float64
	for rank := range 10 {
		worth := 1 / math.Log2(float64(rank+2))
		if rank < len(q.Relevant) {
			ideal += worth
		}
		if rank < len(ids) && slices.Contains(q.Relevant, ids[rank]) {
			gain, s.recall = gain+worth, s.recall+1/float64(len(q.Relevant))
		}
	}
	s.queries, s.ndcg = s.queries+1, s.ndcg+gain/ideal
}

// Recall returns the mean recall@10.
func (s Score) Recall() float64 { return s.recall / s.queries }

// NDCG returns the mean nDCG@10.
func (s Score) NDCG() float64 { return s.ndcg / s.queries }
