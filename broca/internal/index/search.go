package index

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// BM25F.
const (
	k1, b      = 1.2, 0.75
	titleBoost = 3
	// shortBody keeps a remark of a few words from beating a real note.
	shortBody = 40
)

// Entries written in one sitting tend to be about one thing, so each lends a
// share of its term counts to its neighbours.
const (
	sitting = 30 * 60 // seconds

	toAnswer, toNext, toPrevious, toSecond = 0.5, 0.2, 0.15, 0.1
	roughShare                             = 0.5
)

const (
	// shortlist is how many entries, beyond those asked for, get the full score.
	shortlist                   = 100
	feedbackDocs, feedbackTerms = 5, 10
	staleWeight                 = 0.7
)

// A Result is a document that matched.
type Result struct {
	Doc   int
	Score float64
	// Borrowed says that neighbours added to the score.
	Borrowed bool
}

// A Search is one query in progress. A cheap score picks a shortlist, and only
// that is scored with neighbours and feedback.
type Search struct {
	ix       *Index
	analyzer *terms.Analyzer
	matches  []Match
	allowed  func(doc int) bool
	now      int64
	// found is the shortlist, by document, with scores that are not yet weighted.
	found []Result
}

// Search starts a search for q.Limit results. A query with no text finds all
// that its filters allow.
func (ix *Index) Search(a *terms.Analyzer, q boucle.Query) *Search {
	s := &Search{ix: ix, analyzer: a, allowed: ix.filter(q), now: time.Now().Unix(), matches: ix.expand(a, q.Text)}
	scores, everything := make([]float32, len(ix.Docs)), strings.TrimSpace(q.Text) == ""
	for _, m := range s.matches {
		postings := ix.lookup(m.Term)
		weight := m.weight * ix.idf(len(postings))
		for _, p := range postings {
			count := p.title()*ix.titleWeight[p.doc()] + p.body()*ix.bodyWeight[p.doc()]
			scores[p.doc()] += weight * count / (count + k1)
		}
	}
	keep := best{n: min(q.Limit, MaxDocs) + shortlist}
	for doc, score := range slices.Backward(scores) {
		if everything {
			score = 1
		}
		if score > 0 && !everything { // roughly what its neighbours will lend
			for d := doc; d > doc-2 && ix.follows[d]; d-- {
				score += scores[d-1] * roughShare / float32(doc-d+1)
			}
			for d := doc + 1; d <= doc+2 && ix.follows[d]; d++ {
				score += scores[d] * roughShare / float32(d-doc+1)
			}
		}
		if float64(score) > keep.floor {
			if r := (Result{Doc: doc, Score: float64(score) * s.weight(doc)}); r.Score > keep.floor && s.allowed(doc) {
				keep.add(r)
			}
		}
	}
	s.found = keep.sorted()
	slices.SortFunc(s.found, func(a, b Result) int { return a.Doc - b.Doc })
	for i := range s.found {
		if s.found[i].Score = 0; everything {
			s.found[i].Score = 1
		}
	}
	for _, m := range s.matches {
		s.score(ix.lookup(m.Term), m.weight, m.How != Tag)
	}
	return s
}

// weight is at most 1.
func (s *Search) weight(doc int) float64 {
	if p := s.ix.priors[doc]; p.expires != 0 && p.expires <= s.now {
		return p.confidence * staleWeight
	}
	return s.ix.priors[doc].confidence
}

// best keeps the n highest results, and of equal ones the later.
type best struct {
	n       int
	floor   float64
	results []Result
}

func (b *best) add(r Result) {
	if b.results = append(b.results, r); len(b.results) >= 2*b.n {
		b.floor = b.sorted()[b.n-1].Score
	}
}

func (b *best) sorted() []Result {
	slices.SortFunc(b.results, func(x, y Result) int {
		if x.Score > y.Score || x.Score == y.Score && x.Doc > y.Doc {
			return -1
		}
		return 1
	})
	b.results = b.results[:min(len(b.results), b.n)]
	return b.results
}

func (ix *Index) filter(q boucle.Query) func(doc int) bool {
	var labels []string
	for _, tag := range q.Tags {
		labels = append(labels, tagTerm(tag))
	}
	if q.Type != "" {
		labels = append(labels, typeTerm(q.Type))
	}
	held := map[int]int{}
	for _, label := range labels {
		for _, p := range ix.lookup(label) {
			held[p.doc()]++
		}
	}
	return func(doc int) bool {
		created := time.Unix(ix.Docs[doc].Created, 0)
		return held[doc] == len(labels) && (q.Since.IsZero() || !created.Before(q.Since)) && (q.Before.IsZero() || created.Before(q.Before))
	}
}

// Allows reports whether the query's filters let doc through.
func (s *Search) Allows(doc int) bool { return s.allowed(doc) }

func (ix *Index) idf(df int) float32 {
	return float32(math.Log(1 + (float64(len(ix.Docs)-df)+0.5)/(float64(df)+0.5)))
}

// score adds one term to the shortlist's scores.
func (s *Search) score(postings []posting, weight float32, lend bool) {
	ix := s.ix
	weight *= ix.idf(len(postings)) * (k1 + 1)
	for i := range s.found {
		r := &s.found[i]
		postings = from(postings, r.Doc-2)
		var count float32
		for _, p := range postings {
			doc := p.doc()
			if doc > r.Doc+2 {
				break
			}
			if body := p.body() * ix.bodyWeight[doc]; doc == r.Doc {
				count += p.title()*ix.titleWeight[doc] + body
			} else if share := body * ix.share(doc, r.Doc); lend && share > 0 {
				count, r.Borrowed = count+share, true
			}
		}
		r.Score += float64(weight * count / (count + k1))
	}
}

// from drops the postings before doc. It gallops, since doc is usually near.
func from(postings []posting, doc int) []posting {
	first, step := posting(0).in(max(doc, 0)), 1
	for ; step <= len(postings) && postings[step-1] < first; step *= 2 {
		postings = postings[step:]
	}
	i, _ := slices.BinarySearch(postings[:min(step-1, len(postings))], first)
	return postings[i:]
}

// share is how much of its counts lender gives to a document up to two away.
func (ix *Index) share(lender, doc int) float32 {
	switch {
	case !ix.follows[min(lender, doc)+1] || !ix.follows[max(lender, doc)]:
		return 0
	case doc == lender+1 && ix.Docs[lender].Asks:
		return toAnswer
	case doc == lender+1:
		return toNext
	case doc == lender-1:
		return toPrevious
	}
	return toSecond
}

// Top returns the n best results. Only an entry that holds a term of the query
// itself is one: neighbours and feedback reorder, and bring nothing in.
func (s *Search) Top(n int) []Result {
	top := best{n: min(n, MaxDocs)}
	for _, r := range s.found {
		if r.Score *= s.weight(r.Doc); r.Score >= top.floor {
			top.add(r)
		}
	}
	return top.sorted()
}

// Refine raises the entries that share the rare words of the best ones, which
// it asks read for. Among few results there is nothing to learn.
func (s *Search) Refine(read func(doc int) (note.Note, bool)) {
	if len(s.found) <= 2*feedbackDocs || len(s.matches) == 0 {
		return
	}
	weights := map[string]float32{}
	top := s.Top(feedbackDocs)
	for _, r := range top {
		n, ok := read(r.Doc)
		if !ok {
			continue
		}
		d := s.ix.Docs[r.Doc]
		share := float32(r.Score) / float32(max(d.Title+d.Body, shortBody))
		s.analyzer.Each(n.Title+"\n"+n.Content, func(t terms.Term) {
			if t.Kind == terms.Word {
				weights[t.Stem] += share
			}
		})
	}
	for term := range weights {
		weights[term] *= s.ix.idf(len(s.ix.lookup(term)))
	}
	best := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
	for _, term := range best[:min(len(best), feedbackTerms)] {
		s.score(s.ix.lookup(term), feedbackWeight*weights[term]/weights[best[0]], true)
	}
}

// Matches returns the matches that n holds, each with its Term as n spells it.
func (s *Search) Matches(n note.Note) (held []Match) {
	spelling := map[string]string{}
	s.analyzer.Each(n.Content+"\n"+strings.Join(n.Tags, " ")+"\n"+n.Title, func(t terms.Term) { spelling[t.Stem] = t.Text })
	for _, tag := range n.Tags {
		spelling[tagTerm(tag)] = tag
	}
	for _, m := range s.matches {
		if m.Term = spelling[m.Term]; m.Term != "" {
			held = append(held, m)
		}
	}
	return held
}
