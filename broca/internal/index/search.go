package index

import (
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

const (
	// shortlistMargin is how many entries, beyond those asked for, get the full score.
	shortlistMargin = 100
	// staleWeight is what the score of an expired entry is multiplied by.
	staleWeight = 0.7
	// minConfidence keeps an entry with a confidence of 0 among the results.
	minConfidence = 0.01
)

// A Result is a document that matched.
type Result struct {
	// Doc is a position in Index.Docs.
	Doc int
	// Score is higher for a better match.
	Score float64
	// Borrowed says that neighbours added to the score.
	Borrowed bool
}

// A Search is one query in progress, for one goroutine. A cheap score picks a
// shortlist, and only that is scored with neighbours and feedback. After that
// the shortlist's members are fixed: Refine adds to their scores, and Top reads them.
type Search struct {
	ix       *Index
	analyzer *terms.Analyzer
	matches  []Match
	filter   filter
	now      int64 // a Unix time
	// shortlist is in the order of documents. Its scores are not yet multiplied by docWeight.
	shortlist []Result
}

// Search starts a search for q.Limit results. A query with no text finds all
// that its filters allow.
func (ix *Index) Search(a *terms.Analyzer, q boucle.Query) *Search {
	s := &Search{
		ix:       ix,
		analyzer: a,
		matches:  ix.expand(a, q.Text),
		filter:   ix.newFilter(q),
		now:      time.Now().Unix(),
	}
	size := min(q.Limit, MaxDocs) + shortlistMargin
	if strings.TrimSpace(q.Text) == "" {
		s.shortlistByWeight(size)
	} else {
		s.shortlistByRoughScore(size)
	}
	for _, m := range s.matches {
		// A tag describes only the entry that has it.
		lend := m.How != Tag
		s.addScores(ix.lookup(m.Term), m.weight, lend)
	}
	return s
}

// shortlistByWeight picks the shortlist for a query without text, which every document matches equally.
func (s *Search) shortlistByWeight(size int) {
	top := topN{n: size}
	// The latest come first, as they win ties.
	for doc := len(s.ix.Docs) - 1; doc >= 0; doc-- {
		weight := s.docWeight(doc)
		if weight > top.floor && s.Allows(doc) {
			top.add(Result{Doc: doc, Score: weight})
		}
	}
	s.setShortlist(top.best(), 1)
}

// shortlistByRoughScore picks the shortlist among the documents that hold a term of the query.
func (s *Search) shortlistByRoughScore(size int) {
	scores := s.ownScores()
	top := topN{n: size}
	// The latest come first, as they win ties.
	for doc := len(scores) - 1; doc >= 0; doc-- {
		if scores[doc] == 0 {
			continue
		}
		score := float64(s.ix.withNeighbours(scores, doc))
		if score <= top.floor {
			continue // the document's weight could only lower it
		}
		score *= s.docWeight(doc)
		if score > top.floor && s.Allows(doc) {
			top.add(Result{Doc: doc, Score: score})
		}
	}
	s.setShortlist(top.best(), 0)
}

// ownScores returns a score for each document, from its own terms alone.
func (s *Search) ownScores() []float32 {
	ix := s.ix
	scores := make([]float32, len(ix.Docs))
	for _, m := range s.matches {
		postings := ix.lookup(m.Term)
		weight := m.weight * ix.idf(len(postings))
		for _, p := range postings {
			doc := p.doc()
			count := p.titleCount()*ix.titleWeight[doc] + p.bodyCount()*ix.bodyWeight[doc]
			scores[doc] += saturate(weight, count)
		}
	}
	return scores
}

// setShortlist makes results the shortlist, with startScore in place of the scores that picked them.
func (s *Search) setShortlist(results []Result, startScore float64) {
	slices.SortFunc(results, func(a, b Result) int { return a.Doc - b.Doc })
	for i := range results {
		results[i].Score = startScore
	}
	s.shortlist = results
}

// docWeight is what confidence and expiry multiply a document's score by. It is at most 1.
func (s *Search) docWeight(doc int) float64 {
	p := s.ix.priors[doc]
	if p.expires != neverExpires && p.expires <= s.now {
		return p.confidence * staleWeight
	}
	return p.confidence
}

// addScores adds the term with these postings to the shortlist's scores. If
// lend is set, a document also gets a share of the counts in its neighbours' bodies.
func (s *Search) addScores(postings []posting, weight float32, lend bool) {
	ix := s.ix
	weight *= ix.idf(len(postings)) * (bm25K1 + 1)
	for i := range s.shortlist {
		r := &s.shortlist[i]
		postings = skipTo(postings, r.Doc-neighbourReach)
		var count float32
		for _, p := range postings {
			doc := p.doc()
			if doc > r.Doc+neighbourReach {
				break
			}
			body := p.bodyCount() * ix.bodyWeight[doc]
			if doc == r.Doc {
				count += p.titleCount()*ix.titleWeight[doc] + body
				continue
			}
			lent := body * ix.share(doc, r.Doc)
			if lend && lent > 0 {
				count += lent
				r.Borrowed = true
			}
		}
		r.Score += float64(saturate(weight, count))
	}
}

// Top returns the n best results. Only an entry that holds a term of the query
// itself is one: neighbours and feedback reorder, and bring nothing in.
func (s *Search) Top(n int) []Result {
	top := topN{n: min(n, MaxDocs)}
	for _, r := range s.shortlist {
		r.Score *= s.docWeight(r.Doc)
		if r.Score >= top.floor {
			top.add(r)
		}
	}
	return top.best()
}

// Matches returns the matches that n holds, each with its Term as n spells it.
func (s *Search) Matches(n note.Note) []Match {
	// A later spelling replaces an earlier one, so the title's wins.
	text := n.Content + "\n" + strings.Join(n.Tags, " ") + "\n" + n.Title
	spellings := map[string]string{}
	s.analyzer.Each(text, func(t terms.Term) { spellings[t.Stem] = t.Text })
	for _, tag := range n.Tags {
		spellings[tagTerm(tag)] = tag
	}

	var found []Match
	for _, m := range s.matches {
		m.Term = spellings[m.Term]
		if m.Term != "" {
			found = append(found, m)
		}
	}
	return found
}
