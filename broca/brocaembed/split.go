package brocaembed

import (
	"context"
	"errors"
	"math"

	"github.com/boucle-go/boucle/broca"
)

// minCharacters is the length of a text that no model finds too long.
const minCharacters = 64

// Embed returns a vector for each text. A text that is too long for the model is sent in
// halves, and gets their mean.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	embeddings, err := c.request(ctx, texts)
	if !errors.Is(err, broca.ErrTextRefused) {
		return embeddings, err
	}
	if len(texts) > 1 {
		return c.embedOneByOne(ctx, texts)
	}

	characters := []rune(texts[0])
	if len(characters) <= minCharacters {
		return nil, err
	}
	middle := len(characters) / 2
	halves, err := c.embedOneByOne(ctx, []string{string(characters[:middle]), string(characters[middle:])})
	if err != nil {
		return nil, err
	}
	return [][]float32{mean(halves[0], halves[1])}, nil
}

func (c *Client) embedOneByOne(ctx context.Context, texts []string) ([][]float32, error) {
	var embeddings [][]float32
	for _, text := range texts {
		one, err := c.Embed(ctx, []string{text})
		if err != nil {
			return nil, err
		}
		embeddings = append(embeddings, one...)
	}
	return embeddings, nil
}

// mean returns the direction halfway between two vectors.
func mean(a, b []float32) []float32 {
	sum := make([]float32, min(len(a), len(b)))
	for _, vector := range [][]float32{a, b} {
		var squares float64
		for _, x := range vector {
			squares += float64(x) * float64(x)
		}
		length := float32(max(math.Sqrt(squares), math.SmallestNonzeroFloat32))
		for i := range sum {
			sum[i] += vector[i] / length
		}
	}
	return sum
}
