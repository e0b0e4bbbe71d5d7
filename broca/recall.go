package broca

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

const (
	defaultRecallLimit = 5
	// successorLead is the least factor by which an entry outscores the one that it superseded.
	successorLead = 1.01
)

// Recall returns the entries that best match q, five unless it says otherwise.
//
// It matches tags exactly, words by their stems and beginnings, and a word
// that no entry holds by its nearest spellings. Relevance is weighted by
// confidence, a stale entry counts for less, and an entry's successor always
// comes before it. A query with no text lists what its filters allow, the most
// confident and then the newest first.
//
// Recall sees every change to the files, changes none that git tracks, and
// works on a read-only folder.
func (s *Store) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	if len(q.Text) > MaxEntryBytes {
		return nil, fmt.Errorf("the query is %w of 1 MiB: shorten it", errTooLarge)
	}
	if q.Limit <= 0 {
		q.Limit = defaultRecallLimit
	}
	analyzer, ok := s.cache.analyzers.Get().(*terms.Analyzer)
	if !ok {
		analyzer = &terms.Analyzer{}
	}
	defer s.cache.analyzers.Put(analyzer)

	hits := []boucle.Hit{}
	err := s.view(ctx, func(f folder) error {
		ix, err := s.currentIndex(ctx, f)
		if err != nil {
			return err
		}
		r := ranking{
			folder:    f,
			index:     ix,
			search:    ix.Search(analyzer, q),
			explain:   q.Explain,
			notes:     map[int]note.Note{},
			hitsByDoc: map[int]*boucle.Hit{},
		}
		for _, hit := range r.best(q.Limit) {
			hits = append(hits, *hit)
			f.markUsed(ctx, hit.Entry)
		}
		return nil
	})
	return hits, err
}

// A ranking turns the results of one search into hits. It lasts for one call of
// Recall. A doc is an entry's position in the index.
type ranking struct {
	folder  folder
	index   *index.Index
	search  *index.Search
	explain bool

	notes     map[int]note.Note // by doc, so that no file is read twice
	hitsByDoc map[int]*boucle.Hit
	hits      []*boucle.Hit // the same hits, in the order in which they were made
}

// best returns up to limit hits, the best first.
func (r *ranking) best(limit int) []*boucle.Hit {
	r.search.Refine(r.readNote)
	results := r.search.Top(limit)
	for _, result := range results {
		hit := r.hitFor(result.Doc)
		if hit == nil {
			continue
		}
		hit.Score = result.Score
		if r.explain && result.Borrowed {
			hit.Why = append(hit.Why, "entries written around it match too")
		}
	}
	for _, result := range results {
		r.liftSuccessors(result.Doc)
	}
	slices.SortStableFunc(r.hits, func(a, b *boucle.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return r.hits[:min(len(r.hits), limit)]
}

// readNote reads doc's file. It reports false only for a file that has changed
// since the index was brought up to date, an instant ago.
func (r *ranking) readNote(doc int) (note.Note, bool) {
	n, known := r.notes[doc]
	if !known {
		n, _ = r.folder.readNote(knowledgeDir + "/" + r.index.Docs[doc].Name) // a failure leaves n.File empty
		r.notes[doc] = n
	}
	return n, n.File != ""
}

// hitFor returns doc's hit, which it makes if there is none yet. It returns nil
// if doc cannot be read.
func (r *ranking) hitFor(doc int) *boucle.Hit {
	if hit, ok := r.hitsByDoc[doc]; ok {
		return hit
	}
	n, ok := r.readNote(doc)
	if !ok {
		return nil
	}
	hit := &boucle.Hit{Entry: n.Entry}
	if r.explain {
		hit.Why = explainHit(r.search.Matches(n), n.Entry)
	}
	r.hitsByDoc[doc] = hit
	r.hits = append(r.hits, hit)
	return hit
}

// liftSuccessors follows the chain of entries that superseded doc, and scores
// each above the one before it, even if it does not match the query's text.
func (r *ranking) liftSuccessors(doc int) {
	previous := r.hitsByDoc[doc]
	if previous == nil {
		return
	}
	seen := map[int]bool{doc: true}
	for {
		next, ok := r.successorOf(doc)
		if !ok || seen[next] {
			return
		}
		seen[next] = true
		doc = next
		if !r.search.Allows(doc) {
			continue
		}
		hit := r.hitFor(doc)
		if hit == nil {
			continue
		}
		if r.explain && hit.Score <= previous.Score {
			hit.Why = append(hit.Why, "supersedes "+previous.ID)
		}
		hit.Score = max(hit.Score, previous.Score*successorLead)
		previous = hit
	}
}

// successorOf returns the doc that superseded doc, if there is one.
func (r *ranking) successorOf(doc int) (int, bool) {
	n, ok := r.readNote(doc)
	if !ok || n.SupersededBy == "" {
		return 0, false
	}
	return findSuccessor(namesInIndex(r.index), n.Entry)
}

// explainHit returns the reasons for e's score, in words.
func explainHit(matches []index.Match, e boucle.Entry) []string {
	var reasons []string
	for _, match := range matches {
		reasons = append(reasons, explainMatch(match, e))
	}
	reasons = append(reasons, fmt.Sprintf("confidence %v", e.Confidence))
	if e.Stale {
		reasons = append(reasons, "stale, so it counts for less")
	}
	return reasons
}

func explainMatch(match index.Match, e boucle.Entry) string {
	switch match.How {
	case index.Tag:
		return fmt.Sprintf("tagged %q", match.Term)
	case index.Fuzzy:
		return fmt.Sprintf("%q is spelt nearly like %q", match.Term, match.Word)
	case index.Prefix:
		return fmt.Sprintf("%q starts like %q", match.Term, match.Word)
	}
	if strings.Contains(e.Title, match.Term) {
		return fmt.Sprintf("%q in the title", match.Term)
	}
	return fmt.Sprintf("%q in the text", match.Term)
}
