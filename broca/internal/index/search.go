package index

import (
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/period"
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
	// IsNamed says that the query is its title or another of its names.
	IsNamed bool
	// IsNear says that it is nearer to the query in meaning than most.
	IsNear bool
}

// A Search is one query in progress, for one goroutine. A cheap score picks a
// shortlist, and only that is scored with neighbours, passages and feedback.
type Search struct {
	ix       *Index
	analyzer *terms.Analyzer
	filter   filter
	now      int64 // a Unix time
	size     int   // of the shortlist

	words       []queryWord
	wordsByTerm map[string]int // positions in words
	// corrections has the likeliest spellings of each folded word that the index lacks.
	corrections map[string][]string
	period      period.Period
	similarity  Similarity // nil unless AddMeaning has found a use for one

	// shortlist is in the order of documents. Its scores are not yet multiplied by docWeight.
	shortlist []Result
}

// Search starts a search for q.Limit results. A query with no text finds all
// that its filters allow.
func (ix *Index) Search(a *terms.Analyzer, q boucle.Query) *Search {
	s := &Search{
		ix:          ix,
		analyzer:    a,
		filter:      ix.newFilter(q),
		now:         time.Now().Unix(),
		size:        min(q.Limit, MaxDocs) + shortlistMargin,
		wordsByTerm: map[string]int{},
		corrections: map[string][]string{},
	}
	if strings.TrimSpace(q.Text) == "" {
		s.shortlistByWeight(s.Allows)
		return s
	}
	s.findPeriod(q.Text)
	s.expand(q.Text)
	s.shortlist = s.scored(s.bestByRoughScore())
	if s.period.IsWholeQuery(a) {
		s.shortlistByWeight(func(doc int) bool { return s.IsInPeriod(doc) && s.Allows(doc) })
	}
	s.markNamed(s.namedBy(q.Text))
	return s
}

// shortlistByWeight adds to the shortlist documents that match by being wanted, and so match equally.
func (s *Search) shortlistByWeight(isWanted func(doc int) bool) {
	top := topN{n: s.size}
	// The latest come first, as they win ties.
	for doc := len(s.ix.Docs) - 1; doc >= 0; doc-- {
		weight := s.docWeight(doc)
		if weight > top.floor && isWanted(doc) {
			top.add(Result{Doc: doc, Score: weight})
		}
	}
	wanted := top.best()
	s.bringIn(wanted)
	var lead float64
	for _, r := range s.shortlist {
		lead = max(lead, r.Score)
	}
	for _, r := range wanted {
		i, _ := s.placeOf(r.Doc)
		s.shortlist[i].Score += max(lead, 1)
	}
}

// bestByRoughScore picks the shortlist among the documents that hold a term of the query.
func (s *Search) bestByRoughScore() []Result {
	scores := s.ownScores()
	mostWeight := float64(s.ix.maxConfidence)
	if !s.period.IsZero() {
		mostWeight *= periodBoost
	}
	top := topN{n: s.size}
	// The latest come first, as they win ties.
	for doc := len(scores) - 1; doc >= 0; doc-- {
		if scores[doc] == 0 {
			continue
		}
		score := float64(s.ix.withNeighbours(scores, doc))
		if score*mostWeight <= top.floor {
			continue
		}
		score *= s.docWeight(doc)
		if score > top.floor && s.Allows(doc) {
			top.add(Result{Doc: doc, Score: score})
		}
	}
	return top.results
}

// ownScores returns a score for each document, from its own terms alone.
func (s *Search) ownScores() []float32 {
	ix := s.ix
	scores := make([]float32, len(ix.Docs))
	for _, w := range s.words {
		for _, p := range w.postings {
			doc := p.doc()
			count := p.titleCount()*ix.titleWeight[doc] + p.bodyCount()*ix.bodyWeight[doc]
			scores[doc] += saturate(w.weight, count)
		}
	}
	return scores
}

func byDoc(a, b Result) int { return a.Doc - b.Doc }

// scored returns the documents of picked in their order, each with its full score for the query's words.
func (s *Search) scored(picked []Result) []Result {
	batch := *s
	batch.shortlist = make([]Result, len(picked))
	for i, r := range picked {
		batch.shortlist[i].Doc = r.Doc
	}
	slices.SortFunc(batch.shortlist, byDoc)
	for _, w := range s.words {
		batch.addScores(w.postings, w.weight, w.how != Tag) // a tag describes only the entry that has it
	}
	batch.blendBestPassages()
	batch.addSittings()
	return batch.shortlist
}

// bringIn adds to the shortlist those of results that it lacks.
func (s *Search) bringIn(results []Result) {
	missing := slices.DeleteFunc(slices.Clone(results), func(r Result) bool {
		_, found := s.placeOf(r.Doc)
		return found
	})
	if len(missing) > 0 {
		s.shortlist = append(s.shortlist, s.scored(missing)...)
		slices.SortFunc(s.shortlist, byDoc)
	}
}

// placeOf returns doc's position in the shortlist, and whether it is there.
func (s *Search) placeOf(doc int) (int, bool) {
	return slices.BinarySearchFunc(s.shortlist, Result{Doc: doc}, byDoc)
}

// markNamed puts docs on the shortlist, as those that Top is to put first.
func (s *Search) markNamed(docs []int) {
	var named []Result
	for _, doc := range slices.Backward(docs) {
		if s.Allows(doc) && len(named) < s.size {
			named = append(named, Result{Doc: doc})
		}
	}
	s.bringIn(named)
	for _, r := range named {
		i, _ := s.placeOf(r.Doc)
		s.shortlist[i].IsNamed = true
	}
}

// docWeight is what confidence, expiry and the query's date multiply a document's score by.
func (s *Search) docWeight(doc int) float64 {
	f := &s.ix.facts[doc]
	weight := float64(f.confidence)
	if f.expires != neverExpires && f.expires <= s.now {
		weight *= staleWeight
	}
	if s.period.Includes(f.created) {
		weight *= periodBoost
	}
	return weight
}

// addScores adds the term with these postings to the shortlist's scores. If
// lend is set, a document also gets a share of the counts in its neighbours' bodies.
func (s *Search) addScores(postings []posting, weight float32, lend bool) {
	ix := s.ix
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

// Top returns the n best results. Neighbours and feedback reorder them, and bring nothing in.
func (s *Search) Top(n int) []Result {
	var best float64
	for _, r := range s.shortlist {
		best = max(best, r.Score*s.docWeight(r.Doc))
	}
	top := topN{n: min(n, MaxDocs)}
	for _, r := range s.shortlist {
		r.Score *= s.docWeight(r.Doc)
		if r.IsNamed {
			r.Score = best + max(r.Score, minConfidence)
		}
		if r.Score >= top.floor {
			top.add(r)
		}
	}
	return top.best()
}

// Matches returns the terms of n that stand for words of the query.
func (s *Search) Matches(n note.Note) []Match {
	// A later spelling replaces an earlier one, so the title's wins.
	labels := slices.Concat([]string{n.Name, n.Type}, n.PropertyTexts(), n.Aliases())
	texts := slices.Concat(labels, []string{n.Content}, n.Tags, []string{n.Title})
	spellings := map[string]string{}
	s.analyzer.Each(strings.Join(texts, "\n"), func(t terms.Term) { spellings[t.Stem] = t.Text })
	for _, tag := range n.Tags {
		for _, name := range terms.TagAndParents(tag) {
			spellings[tagTerm(name)] = tag
		}
	}

	var found []Match
	for _, w := range s.words {
		for _, term := range w.terms {
			if spelling := spellings[term]; spelling != "" {
				found = append(found, Match{Word: w.text, Term: spelling, How: w.how})
			}
		}
	}
	return found
}
