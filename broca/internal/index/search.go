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
)

const (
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

// A Search is one query in progress.
type Search struct {
	ix       *Index
	analyzer terms.Analyzer
	matches  []Match
	allowed  func(doc int) bool

	cells   []cell
	touched []int32 // the cells with a count for the current term
	found   []int32 // the documents that hold a term of the query themselves
}

type cell struct {
	count, score  float32
	own, borrowed bool
}

// Search starts a search. A query with no text finds all that its filters allow.
func (ix *Index) Search(q boucle.Query) *Search {
	s := &Search{ix: ix, cells: make([]cell, len(ix.Docs)), allowed: ix.filter(q)}
	if strings.TrimSpace(q.Text) == "" {
		for i := range s.cells {
			s.cells[i].score, s.found = 1, append(s.found, int32(i))
		}
	}
	s.matches = ix.expand(&s.analyzer, q.Text)
	for _, m := range s.matches {
		postings := ix.lookup(m.Term)
		s.score(postings, m.weight, m.How != Tag)
		for _, p := range postings {
			if c := &s.cells[p.doc()]; !c.own {
				c.own, s.found = true, append(s.found, int32(p.doc()))
			}
		}
	}
	return s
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

// score adds one term to the scores.
func (s *Search) score(postings []posting, weight float32, lend bool) {
	ix := s.ix
	add := func(doc int, count float32) {
		if s.cells[doc].count == 0 {
			s.touched = append(s.touched, int32(doc))
		}
		s.cells[doc].count += count
	}
	share := func(doc int, count float32) {
		add(doc, count)
		s.cells[doc].borrowed = true
	}
	for _, p := range postings {
		doc := p.doc()
		body := p.body() * ix.bodyWeight[doc]
		add(doc, p.title()*ix.titleWeight[doc]+body)
		if !lend || body == 0 {
			continue
		}
		if ix.follows[doc+1] {
			if ix.Docs[doc].Asks {
				share(doc+1, body*toAnswer)
			} else {
				share(doc+1, body*toNext)
			}
			if ix.follows[doc+2] {
				share(doc+2, body*toSecond)
			}
		}
		if ix.follows[doc] {
			if share(doc-1, body*toPrevious); ix.follows[doc-1] {
				share(doc-2, body*toSecond)
			}
		}
	}
	weight *= ix.idf(len(postings)) * (k1 + 1)
	for _, doc := range s.touched {
		c := &s.cells[doc]
		c.score, c.count = c.score+weight*c.count/(c.count+k1), 0
	}
	s.touched = s.touched[:0]
}

// Top returns the n best results. Only an entry that holds a term of the query
// itself is one: neighbours and feedback reorder, and bring nothing in.
func (s *Search) Top(n int) []Result {
	now := time.Now().Unix()
	order := func(a, b Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), b.Doc-a.Doc) }
	var top []Result
	floor := 0.0
	for _, doc := range s.found {
		c := s.cells[doc]
		if float64(c.score) < floor {
			continue
		}
		d := &s.ix.Docs[doc]
		r := Result{int(doc), float64(c.score * max(d.Confidence, 0.01)), c.borrowed}
		if d.Expires != 0 && d.Expires <= now {
			r.Score *= staleWeight
		}
		if r.Score >= floor && s.allowed(r.Doc) {
			if top = append(top, r); len(top)/2 > n {
				slices.SortFunc(top, order)
				top, floor = top[:n], top[n-1].Score
			}
		}
	}
	slices.SortFunc(top, order)
	return top[:min(len(top), n)]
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
