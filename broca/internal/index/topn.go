package index

import "slices"

// A topN keeps the n highest of the results that it is given, and of equal
// ones the later documents. It sorts only when it holds twice as many.
type topN struct {
	n int
	// floor is the lowest score that was kept at the last cut. A result under it need not be added.
	floor   float64
	results []Result
}

func (t *topN) add(r Result) {
	t.results = append(t.results, r)
	if len(t.results) >= 2*t.n {
		t.floor = t.best()[t.n-1].Score
	}
}

// best cuts the results down to n, and returns them with the highest first.
func (t *topN) best() []Result {
	slices.SortFunc(t.results, func(a, b Result) int {
		if a.Score > b.Score || (a.Score == b.Score && a.Doc > b.Doc) {
			return -1
		}
		return 1
	})
	t.results = firstN(t.results, t.n)
	return t.results
}

// firstN returns the first n elements of s, or all if it has fewer.
func firstN[T any](s []T, n int) []T {
	return s[:min(len(s), n)]
}
