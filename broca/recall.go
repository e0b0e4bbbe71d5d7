package broca

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/excerpt"
)

const (
	defaultRecallLimit = 5
	// successorLead is the least factor by which an entry outscores the one that it superseded.
	successorLead = 1.01
	// maxPassages is how many of an entry's passages a hit carries.
	maxPassages = 3
)

// Recall returns the entries that best match q, five unless it says otherwise. Each
// hit has its whole Content, and up to three Passages that match.
//
// It matches tags exactly, words by their stems, and a word that no entry holds
// by its nearest spellings and its beginning. An entry whose title, alias or file
// name is the query comes first, and a date in the query favours entries from then.
// With an [Embedder], meaning counts too. Relevance is weighted by confidence, a stale
// entry counts for less, and an entry's successor always comes before it. A query with
// no text lists what its filters allow, the most confident and then the newest first.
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

	hits := []boucle.Hit{}
	err := s.viewLibrary(ctx, func(folders library) error {
		ix, err := s.currentIndex(ctx, folders)
		if err != nil {
			return err
		}
		analyzer := s.cache.analyzer()
		defer s.cache.analyzers.Put(analyzer)
		r := ranking{
			folders:   folders,
			index:     ix,
			search:    ix.Search(analyzer, q),
			explain:   q.Explain,
			focus:     q.Focus,
			notes:     map[int]splitNote{},
			kept:      &s.cache.kept,
			hitsByDoc: map[int]*rankedHit{},
		}
		r.search.Refine(r.bestText)
		if s.meaning != nil && strings.TrimSpace(q.Text) != "" && len(ix.Docs) > 0 {
			// A word that the store lacks may be a typo, or just another word for what it holds.
			readings := slices.Compact([]string{r.search.Corrected(q.Text), q.Text})
			if similarity := s.similarityTo(ctx, readings, folders, ix); similarity != nil {
				r.search.AddMeaning(similarity)
			}
		}
		for _, hit := range r.best(q.Limit) {
			hit.Passages = r.passagesOf(hit.doc)
			hits = append(hits, hit.Hit)
			s.markUsed(ctx, folders[0], r.notes[hit.doc].Note)
		}
		return ctx.Err()
	})
	return hits, err
}

// A ranking turns the results of one search into hits. It lasts for one call of
// Recall. A doc is an entry's position in the index.
type ranking struct {
	folders library
	index   *index.Index
	search  *index.Search
	explain bool
	focus   bool

	kept      *keptNotes
	notes     map[int]splitNote // by doc, so that one call sees one version of a file
	hitsByDoc map[int]*rankedHit
	hits      []*rankedHit // the same hits, in the order in which they were made
}

type rankedHit struct {
	boucle.Hit
	doc int
}

// best returns up to limit hits, the best first.
func (r *ranking) best(limit int) []*rankedHit {
	results := r.search.Top(limit)
	for _, result := range results {
		hit := r.hitFor(result.Doc)
		if hit == nil {
			continue
		}
		hit.Score = result.Score
		if r.explain {
			hit.Why = append(hit.Why, explainResult(result, r.search.IsInPeriod(result.Doc))...)
		}
	}
	for _, result := range results {
		r.liftSuccessors(result.Doc)
	}
	slices.SortStableFunc(r.hits, func(a, b *rankedHit) int { return cmp.Compare(b.Score, a.Score) })
	return r.hits[:min(len(r.hits), limit)]
}

// readNote reads doc's file. It reports false only for a file that has changed
// since the index was brought up to date, an instant ago.
func (r *ranking) readNote(doc int) (splitNote, bool) {
	n, known := r.notes[doc]
	if !known {
		n = r.kept.read(r.folders, r.index.Docs[doc])
		r.notes[doc] = n
	}
	return n, n.File != ""
}

// bestPassages returns up to limit passages of doc, the best first, and always one.
func (r *ranking) bestPassages(doc, limit int) (splitNote, []markdown.Passage) {
	n, _ := r.readNote(doc)
	if len(n.passages) != len(r.index.Docs[doc].Keys()) { // it has been edited this instant
		return n, n.passages[:1]
	}
	var best []markdown.Passage
	for _, i := range r.search.BestPassages(doc, limit) {
		best = append(best, n.passages[i])
	}
	return n, best
}

// bestText returns doc's title and its best passage.
func (r *ranking) bestText(doc int) string {
	n, best := r.bestPassages(doc, 1)
	return n.Title + "\n" + n.Content[best[0].Start:best[0].End]
}

func (r *ranking) passagesOf(doc int) []boucle.Passage {
	n, best := r.bestPassages(doc, maxPassages)
	var passages []boucle.Passage
	for _, p := range best {
		passages = append(passages, passageOf(n.Note, p))
	}
	passages = r.withProperties(passages, n.Entry)
	if r.focus {
		for i, p := range passages {
			passages[i].Focus = r.search.Focus(p.Text)
		}
	}
	return passages
}

// withProperties adds e's properties to its passages if they match, or are all that it says.
func (r *ranking) withProperties(passages []boucle.Passage, e boucle.Entry) []boucle.Passage {
	if len(e.Properties) == 0 {
		return passages
	}
	properties := excerpt.Properties(e)
	if e.Content == "" {
		return []boucle.Passage{properties}
	}
	score := r.search.ScoreOf(properties.Text)
	if score == 0 {
		return passages
	}
	place := 0
	if score < r.search.ScoreOf(passages[0].Text) {
		place = 1
	}
	passages = slices.Insert(passages, place, properties)
	return passages[:min(len(passages), maxPassages)]
}

func passageOf(n note.Note, p markdown.Passage) boucle.Passage {
	return boucle.Passage{Heading: p.Heading, Line: n.LineAt(p.Start), Text: n.Content[p.Start:p.End]}
}

// hitFor returns doc's hit, which it makes if there is none yet. It returns nil
// if doc cannot be read.
func (r *ranking) hitFor(doc int) *rankedHit {
	if hit, ok := r.hitsByDoc[doc]; ok {
		return hit
	}
	n, ok := r.readNote(doc)
	if !ok {
		return nil
	}
	hit := &rankedHit{Hit: boucle.Hit{Entry: n.Entry}, doc: doc}
	if r.explain {
		hit.Why = explainHit(r.search.Matches(n.Note), n.Entry)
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

// successorOf returns the doc that superseded doc, if there is one in the same folder.
func (r *ranking) successorOf(doc int) (int, bool) {
	n, ok := r.readNote(doc)
	if !ok || n.SupersededBy == "" {
		return 0, false
	}
	shelf := r.index.Docs[doc].Folder
	position, ok := findSuccessor(r.folders[shelf].namesIn(r.index), n.Entry)
	before := len(r.index.Docs) - len(r.index.From(shelf))
	return before + position, ok
}
