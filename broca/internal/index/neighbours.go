package index

// Entries that were written in one sitting tend to be about one thing, so each
// lends a share of its term counts to its neighbours.
const (
	// neighbourReach is how many documents on each side are neighbours. The
	// functions share and withNeighbours are written for two.
	neighbourReach = 2
)

// The shares that a document lends.
const (
	shareToAnswer   = 0.5 // from a question to the next document
	shareToNext     = 0.2
	shareToPrevious = 0.15
	shareToSecond   = 0.1 // to a document that is two away
	// roughShare stands for all of them while the shortlist is picked.
	roughShare = 0.5
)

// share is how much of its counts lender gives to doc, which is one or two away.
func (ix *Index) share(lender, doc int) float32 {
	sameSitting := ix.follows[min(lender, doc)+1] && ix.follows[max(lender, doc)]
	switch {
	case !sameSitting:
		return 0
	case doc == lender+1 && ix.Docs[lender].Asks:
		return shareToAnswer
	case doc == lender+1:
		return shareToNext
	case doc == lender-1:
		return shareToPrevious
	default:
		return shareToSecond
	}
}

// withNeighbours returns the score of doc, with roughly what its neighbours
// will lend: more from the nearer ones, and more from those before it. It runs
// for every document that matches, so it is kept small enough to be inlined.
func (ix *Index) withNeighbours(scores []float32, doc int) float32 {
	score := scores[doc]
	if ix.follows[doc] {
		score += scores[doc-1] * roughShare
		if ix.follows[doc-1] {
			score += scores[doc-2] * (roughShare / 2)
		}
	}
	if ix.follows[doc+1] {
		score += scores[doc+1] * (roughShare / 2)
		if ix.follows[doc+2] {
			score += scores[doc+2] * roughShare / 3
		}
	}
	return score
}
