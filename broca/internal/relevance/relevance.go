// Package relevance measures a search engine on sets with relevance labels.
package relevance

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// A Doc is a line of corpus.jsonl.
type Doc struct {
	ID    string
	Title string
	Text  string
	// Created is zero in a set without dates.
	Created time.Time
}

// A Query is a line of queries.jsonl.
type Query struct {
	Text string
	// Relevant has the ids of the documents that answer it.
	Relevant []string
	// Answer is in the words of such a document, if the set has answers.
	Answer string
}

// Read decodes a file of JSON lines.
func Read[T Doc | Query](path string) ([]T, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	var lines []T
	decoder := json.NewDecoder(f)
	for decoder.More() {
		var line T
		if err := decoder.Decode(&line); err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// defaultCreated is the date that the documents without one share.
var defaultCreated = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Write makes a store of docs in dir, without the wait for the disk that Remember has.
func Write(dir string, docs []Doc) error {
	dir = filepath.Join(dir, "knowledge")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, d := range docs {
		if d.Created.IsZero() {
			d.Created = defaultCreated
		}
		data := note.Format(boucle.Entry{
			ID:         d.ID,
			Title:      d.Title,
			Content:    d.Text,
			Created:    d.Created,
			Type:       note.DefaultType,
			Confidence: note.DefaultConfidence,
		})
		if err := os.WriteFile(filepath.Join(dir, d.ID+".md"), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// depth is how many of a query's results are measured.
const depth = 10

// A Score sums the measures of several queries. The zero value has none.
type Score struct {
	queries   float64
	recallSum float64
	ndcgSum   float64
	firsts    float64
}

// Add counts the ten best ids that an engine returned for q.
func (s *Score) Add(q Query, ids []string) {
	var gain, idealGain float64
	for rank := range depth {
		discount := 1 / math.Log2(float64(rank+2))
		if rank < len(q.Relevant) {
			idealGain += discount
		}
		if rank < len(ids) && slices.Contains(q.Relevant, ids[rank]) {
			gain += discount
			s.recallSum += 1 / float64(len(q.Relevant))
		}
	}
	s.ndcgSum += gain / idealGain
	s.queries++
	if len(ids) > 0 && slices.Contains(q.Relevant, ids[0]) {
		s.firsts++
	}
}

// Recall returns the mean recall@10: the share of the relevant documents that were in the first ten.
func (s Score) Recall() float64 {
	return s.recallSum / s.queries
}

// NDCG returns the mean nDCG@10 (normalised discounted cumulative gain), which
// also rewards a relevant document for coming early.
func (s Score) NDCG() float64 {
	return s.ndcgSum / s.queries
}

// First returns the share of the queries whose first result was relevant.
func (s Score) First() float64 {
	return s.firsts / s.queries
}

// HoldsAnswer reports whether text has four fifths of the words of q's answer. An
// answer is seldom a quotation.
func (q Query) HoldsAnswer(text string) bool {
	const share = 0.8
	wordsOf := func(s string) []string {
		separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		return strings.FieldsFunc(strings.ToLower(s), separates)
	}
	shown := wordsOf(text)
	wanted := wordsOf(q.Answer)
	held := 0
	for _, word := range wanted {
		if slices.Contains(shown, word) {
			held++
		}
	}
	return float64(held) >= share*float64(len(wanted))
}
