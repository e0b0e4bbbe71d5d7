package index

import "slices"

// A topN keeps the n highest of the results that it is given, and of equal
// ones the later documents.
type topN struct {
	n int
	// floor is the lowest score that is kept, once there are n. A result under it need not be added.
	floor float64
	// results is a heap, with the worst first.
	results []Result
}

func isWorse(a, b *Result) bool { return a.Score < b.Score || a.Score == b.Score && a.Doc < b.Doc }

func (t *topN) add(r Result) {
	if t.results == nil {
		const usualSize = 128
		t.results = make([]Result, 0, min(t.n, usualSize))
	}
	if len(t.results) < t.n {
		t.results = append(t.results, r)
		if len(t.results) < t.n {
			return
		}
		for i := t.n/2 - 1; i >= 0; i-- {
			t.sink(i)
		}
	} else if isWorse(&t.results[0], &r) {
		t.results[0] = r
		t.sink(0)
	}
	t.floor = t.results[0].Score
}

// sink moves the result at i down the heap to its place. Package heap would do it several times slower.
func (t *topN) sink(i int) {
	heap := t.results
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && isWorse(&heap[child+1], &heap[child]) {
			child++
		}
		if !isWorse(&heap[child], &heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
		i = child
	}
}

// best returns the results, the highest first. Nothing can be added after it.
func (t *topN) best() []Result {
	slices.SortFunc(t.results, func(a, b Result) int {
		if isWorse(&b, &a) {
			return -1
		}
		return 1
	})
	return t.results
}

// firstN returns the first n elements of s, or all if it has fewer.
func firstN[T any](s []T, n int) []T {
	return s[:min(len(s), n)]
}
