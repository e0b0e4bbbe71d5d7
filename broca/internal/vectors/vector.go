// Package vectors keeps the embeddings of passages, as bytes, in a file that only grows.
package vectors

import (
	"errors"
	"math"
	"slices"
)

// maxDimensions is several times what any model has.
const maxDimensions = 1 << 15

// A Vector is an embedding with a byte for each dimension, which loses nothing that ranking needs.
type Vector struct {
	values []int8
	length float32
}

// New rounds an embedding.
func New(embedding []float32) (Vector, error) {
	if len(embedding) == 0 || len(embedding) > maxDimensions {
		return Vector{}, errors.New("a vector is empty or too long")
	}
	var largest float64
	for _, x := range embedding {
		largest = max(largest, math.Abs(float64(x)))
	}
	if math.IsNaN(largest) || math.IsInf(largest, 0) {
		return Vector{}, errors.New("a vector holds something that is no number")
	}
	values := make([]int8, len(embedding))
	for i, x := range embedding {
		if x != 0 {
			values[i] = int8(math.Round(float64(x) / largest * math.MaxInt8))
		}
	}
	return withLength(values), nil
}

func withLength(values []int8) Vector {
	return Vector{values: values, length: float32(math.Sqrt(float64(dot(values, values))))}
}

func dot(a, b []int8) int32 {
	b = b[:len(a)] // spares the loop its checks
	var sum int32
	for i, x := range a {
		sum += int32(x) * int32(b[i])
	}
	return sum
}

// Fits reports whether v and other have as many dimensions.
func (v Vector) Fits(other Vector) bool { return len(v.values) == len(other.values) }

// Cosine returns how alike two vectors are, from -1 to 1. It is 0 if they cannot be compared.
func (v Vector) Cosine(other Vector) float32 {
	if !v.Fits(other) || v.length == 0 || other.length == 0 {
		return 0
	}
	return float32(dot(v.values, other.values)) / (v.length * other.length)
}

// IsSameAs reports whether one model could have given both for the same text. A server's
// results vary a little with its hardware, and with what else is in the batch.
func (v Vector) IsSameAs(other Vector) bool {
	const leastCosine = 0.98
	return slices.Equal(v.values, other.values) || v.Cosine(other) >= leastCosine
}
