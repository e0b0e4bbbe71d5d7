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

const defaultLimit = 5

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
	q.Limit = cmp.Or(max(q.Limit, 0), defaultLimit)
	analyzer, ok := s.cache.analyzers.Get().(*terms.Analyzer)
	if !ok {
		analyzer = &terms.Analyzer{}
	}
	defer s.cache.analyzers.Put(analyzer)
	hits := []boucle.Hit{}
	err := s.view(ctx, func(d folder) error {
		ix, err := s.current(ctx, d)
		if err != nil {
			return err
		}
		r := recall{folder: d, ix: ix, search: ix.Search(analyzer, q), explain: q.Explain, notes: map[int]note.Note{}, hits: map[int]*boucle.Hit{}}
		r.search.Refine(r.note)
		top := r.search.Top(q.Limit)
		for _, result := range top {
			if h := r.hit(result.Doc); h != nil {
				if h.Score = result.Score; q.Explain && result.Borrowed {
					h.Why = append(h.Why, "entries written around it match too")
				}
			}
		}
		for _, result := range top {
			r.liftSuccessors(result.Doc)
		}
		slices.SortStableFunc(r.order, func(a, b *boucle.Hit) int { return cmp.Compare(b.Score, a.Score) })
		for _, h := range r.order[:min(len(r.order), q.Limit)] {
			hits = append(hits, *h)
			d.markUsed(ctx, h.Entry)
		}
		return nil
	})
	return hits, err
}

// A recall turns the results of one search into hits.
type recall struct {
	folder
	ix      *index.Index
	search  *index.Search
	explain bool
	notes   map[int]note.Note
	hits    map[int]*boucle.Hit
	order   []*boucle.Hit
}

// note fails only for a file that has changed in the last instant.
func (r *recall) note(doc int) (note.Note, bool) {
	n, ok := r.notes[doc]
	if !ok {
		n, _ = r.folder.note(knowledgeDir + "/" + r.ix.Docs[doc].Name)
		r.notes[doc] = n
	}
	return n, n.File != ""
}

func (r *recall) hit(doc int) *boucle.Hit {
	n, ok := r.note(doc)
	if !ok || r.hits[doc] != nil {
		return r.hits[doc]
	}
	h := &boucle.Hit{Entry: n.Entry}
	if r.explain {
		h.Why = why(r.search.Matches(n), n.Entry)
	}
	r.hits[doc], r.order = h, append(r.order, h)
	return h
}

// liftSuccessors puts each entry in the chain that replaced doc above the last.
func (r *recall) liftSuccessors(doc int) {
	old := r.hits[doc]
	if old == nil {
		return
	}
	seen := map[int]bool{doc: true}
	for n := r.notes[doc]; n.SupersededBy != ""; n, _ = r.note(doc) {
		var ok bool
		if doc, ok = successor(r.ix, n.Entry); !ok || seen[doc] {
			return
		}
		if seen[doc] = true; !r.search.Allows(doc) {
			continue
		}
		if h := r.hit(doc); h != nil {
			if h.Score <= old.Score && r.explain {
				h.Why = append(h.Why, "supersedes "+old.ID)
			}
			h.Score, old = max(h.Score, old.Score*1.01), h
		}
	}
}

func why(matches []index.Match, e boucle.Entry) (reasons []string) {
	for _, m := range matches {
		switch {
		case m.How == index.Tag:
			reasons = append(reasons, fmt.Sprintf("tagged %q", m.Term))
		case m.How == index.Fuzzy:
			reasons = append(reasons, fmt.Sprintf("%q is spelt nearly like %q", m.Term, m.Word))
		case m.How == index.Prefix:
			reasons = append(reasons, fmt.Sprintf("%q starts like %q", m.Term, m.Word))
		case strings.Contains(e.Title, m.Term):
			reasons = append(reasons, fmt.Sprintf("%q in the title", m.Term))
		default:
			reasons = append(reasons, fmt.Sprintf("%q in the text", m.Term))
		}
	}
	if reasons = append(reasons, fmt.Sprintf("confidence %v", e.Confidence)); e.Stale {
		reasons = append(reasons, "stale, so it counts for less")
	}
	return reasons
}
