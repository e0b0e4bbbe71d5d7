package index

import "slices"

// maxSittingGap is the longest pause, in seconds, between two entries of one sitting.
const maxSittingGap = 30 * 60

// sittingShare is what the words of a whole sitting add to each of its entries.
const sittingShare = 0.25

// inOneSitting reports whether later was written just after earlier.
func inOneSitting(earlier, later *facts) bool {
	if earlier.undated || later.undated || earlier.folder != later.folder {
		return false
	}
	gap := later.created - earlier.created
	return gap > 0 && gap <= maxSittingGap
}

func (ix *Index) deriveSittings() {
	ix.follows = make([]bool, len(ix.facts)+neighbourReach)
	for i := range ix.facts {
		ix.follows[i] = i > 0 && inOneSitting(&ix.facts[i-1], &ix.facts[i])
		if !ix.follows[i] {
			ix.sittings = append(ix.sittings, int32(i))
		}
	}
	ix.sittings = append(ix.sittings, int32(len(ix.facts)))
}

// sittingOf returns the first document of doc's sitting, and the one after its last.
func (ix *Index) sittingOf(doc int) (first, end int) {
	next, _ := slices.BinarySearch(ix.sittings, int32(doc+1))
	return int(ix.sittings[next-1]), int(ix.sittings[next])
}

// addSittings raises the entries of a sitting that, taken as one text, matches the query.
func (s *Search) addSittings() {
	var score float32
	first, end := 0, 0
	for i := range s.shortlist {
		r := &s.shortlist[i]
		if r.Doc >= end {
			first, end = s.ix.sittingOf(r.Doc)
			score = s.scoreSitting(first, end)
		}
		r.Score += float64(score)
	}
}

func (s *Search) scoreSitting(first, end int) float32 {
	if end-first == 1 {
		return 0
	}
	usual := float32(len(s.ix.Docs)) / float32(len(s.ix.sittings)-1)
	norm := 1 - bm25B + bm25B*float32(end-first)/usual
	var score float32
	for _, w := range s.words {
		from := skipTo(w.postings, first)
		holders := len(from) - len(skipTo(from, end))
		score += saturate(w.weight, float32(holders)/norm)
	}
	return sittingShare * score
}
