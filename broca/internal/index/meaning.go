package index

import (
	"math"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

const (
	// meaningWeight is what one standard deviation of similarity adds to a score, where
	// the best match in words has 1.
	meaningWeight = 0.2
	// minDeviations is how far above the mean an entry that shares no word has to be.
	minDeviations = 0.5
	// meaningLent is how many times its share of words an entry lends of its similarity.
	meaningLent = 2
	// halfHeardWords is the length at which an entry's nearness counts half. A remark of a
	// few words is near to many queries, and answers none.
	halfHeardWords = 20
	// passageMeaningWeight is what similarity counts for among the passages of one note,
	// where the best match in words has 1.
	passageMeaningWeight = 2
	// leastShare keeps a match in words among the hits, however far its meaning.
	leastShare = 0.1
)

// A Similarity returns how near the passage with that key is to the query in
// meaning, from -1 to 1. It reports false for one that has no vector.
type Similarity func(Key) (float32, bool)

// Corrected returns query with its misspelt words replaced by those of the store.
// An embedding model makes little of a typo.
func (s *Search) Corrected(query string) string {
	var corrected strings.Builder
	rest := query
	s.analyzer.Each(query, func(t terms.Term) {
		before, after, found := strings.Cut(rest, t.Text)
		if !found || t.Kind == terms.Extra {
			return
		}
		word := t.Text
		if corrections := s.corrections[t.Folded]; len(corrections) > 0 {
			word = corrections[0]
		}
		corrected.WriteString(before + word)
		rest = after
	})
	return corrected.String() + rest
}

// AddMeaning blends each entry's similarity into its score, and brings in those that
// are nearest in meaning. It comes after Refine, whose scores it rescales.
func (s *Search) AddMeaning(similarity Similarity) {
	deviations, known := s.deviations(similarity)
	if deviations == nil {
		return
	}
	s.similarity = similarity

	nearest := topN{n: s.size}
	for doc, deviation := range deviations {
		if deviation >= minDeviations && float64(deviation) > nearest.floor && s.Allows(doc) {
			nearest.add(Result{Doc: doc, Score: float64(deviation)})
		}
	}
	s.bringIn(nearest.best())
	s.scaleToBest()

	perScore := s.deviationsPerScore(deviations, known)
	for i := range s.shortlist {
		r := &s.shortlist[i]
		deviation := float64(deviations[r.Doc])
		if !known[r.Doc] {
			deviation = r.Score * perScore // it is taken to be as near as its words suggest
		}
		r.IsNear = deviations[r.Doc] >= minDeviations
		r.Score = max(r.Score+meaningWeight*deviation, r.Score*leastShare)
	}
}

// scaleToBest gives the best score on the shortlist the value 1.
func (s *Search) scaleToBest() {
	best := float64(math.SmallestNonzeroFloat32)
	for _, r := range s.shortlist {
		best = max(best, r.Score)
	}
	for i := range s.shortlist {
		s.shortlist[i].Score /= best
	}
}

// deviationsPerScore returns the slope of the line that best leads from the shortlist's scores to their deviations.
func (s *Search) deviationsPerScore(deviations []float32, known []bool) float64 {
	var products, squares float64
	for _, r := range s.shortlist {
		if known[r.Doc] {
			products += r.Score * float64(deviations[r.Doc])
			squares += r.Score * r.Score
		}
	}
	if squares == 0 {
		return 0
	}
	return products / squares
}

// deviations returns by how many standard deviations the similarity of each document's
// nearest passage is above the mean, and whether that is known. It returns nil if
// nothing tells them apart.
func (s *Search) deviations(similarity Similarity) (values []float32, known []bool) {
	values = make([]float32, len(s.ix.Docs))
	known = make([]bool, len(s.ix.Docs))
	for doc, d := range s.ix.Docs {
		for _, key := range d.Keys() {
			value, ok := similarity(key)
			if ok && (!known[doc] || value > values[doc]) {
				values[doc] = value
				known[doc] = true
			}
		}
	}
	if !standardize(values, known) {
		return nil, nil
	}
	values = s.ix.sharedWithNeighbours(values)
	for doc, d := range s.ix.Docs {
		if words := float32(d.Title + d.Body); values[doc] > 0 {
			values[doc] *= words / (words + halfHeardWords)
		}
	}
	standardize(values, known)
	return values, known
}

// standardize gives the known values a mean of 0 and a standard deviation of 1, and
// sets the others to 0. It reports false if they are all the same.
func standardize(values []float32, known []bool) bool {
	var count, sum, squares float64
	for i, value := range values {
		if known[i] {
			count++
			sum += float64(value)
			squares += float64(value) * float64(value)
		}
	}
	mean := sum / count
	spread := math.Sqrt(squares/count - mean*mean)
	const leastSpread = 1e-4
	if math.IsNaN(spread) || spread < leastSpread {
		return false
	}
	for i, value := range values {
		values[i] = 0
		if known[i] {
			values[i] = float32((float64(value) - mean) / spread)
		}
	}
	return true
}

// sharedWithNeighbours lends each document's value to its neighbours, as its words are lent.
func (ix *Index) sharedWithNeighbours(values []float32) []float32 {
	shared := slices.Clone(values)
	for doc := range values {
		for lender := max(doc-neighbourReach, 0); lender <= min(doc+neighbourReach, len(values)-1); lender++ {
			if lender != doc {
				shared[doc] += meaningLent * ix.share(lender, doc) * values[lender]
			}
		}
	}
	return shared
}

// addMeaningOfPassages blends similarity into the scores of doc's passages.
func (s *Search) addMeaningOfPassages(doc int, scores []float32) {
	if s.similarity == nil {
		return
	}
	best := slices.Max(scores)
	for i, key := range s.ix.Docs[doc].Keys() {
		if best > 0 {
			scores[i] /= best
		}
		value, _ := s.similarity(key) // one without a vector goes by its words alone
		scores[i] += passageMeaningWeight * max(value, 0)
	}
}
