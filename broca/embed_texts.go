package broca

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/vectors"
)

// This file finds the passages that lack a vector, and asks the Embedder for them.

func (m *meaning) has(key index.Key) bool {
	_, ok := m.vectors.Get(uint64(key))
	return ok
}

// isMissing reports whether a passage has no vector, and is worth asking for.
func (m *meaning) isMissing(key index.Key) bool {
	if m.has(key) {
		return false
	}
	_, isRefused := m.refused.Load(uint64(key))
	return !isRefused
}

// missingTexts returns the passages of doc that are missing, by their keys.
func (m *meaning) missingTexts(folders library, doc *index.Doc) map[uint64]string {
	if !slices.ContainsFunc(doc.Keys(), m.isMissing) {
		return nil
	}
	n, err := folders.readDoc(doc)
	if err != nil {
		return nil // it has gone this instant
	}
	missing := map[uint64]string{}
	for key, text := range index.TextsToEmbed(n) {
		if m.isMissing(key) {
			missing[uint64(key)] = text
		}
	}
	return missing
}

// embed returns a vector for each text, all of one size.
func (m *meaning) embed(ctx context.Context, texts []string) ([]vectors.Vector, error) {
	embeddings, err := m.embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(embeddings) != len(texts) {
		return nil, fmt.Errorf("the embedder gave %d vectors for %d texts", len(embeddings), len(texts))
	}
	rounded := make([]vectors.Vector, len(texts))
	for i, embedding := range embeddings {
		rounded[i], err = vectors.New(embedding)
		if err != nil {
			return nil, fmt.Errorf("%w: from the embedder, %w", ErrTextRefused, err)
		}
		if !rounded[i].Fits(rounded[0]) {
			return nil, errors.New("the embedder gave vectors of different sizes")
		}
	}
	return rounded, nil
}

// embedAll is embed for texts by their keys. It fails unless the model is the one that gave probe.
func (m *meaning) embedAll(
	ctx context.Context,
	probe vectors.Vector,
	texts map[uint64]string,
) (map[uint64]vectors.Vector, error) {
	keys := slices.Sorted(maps.Keys(texts))
	ordered := []string{probeText}
	for _, key := range keys {
		ordered = append(ordered, texts[key])
	}
	embedded, err := m.embed(ctx, ordered)
	if err != nil {
		return nil, err
	}
	if !embedded[0].IsSameAs(probe) {
		return nil, errModelChanged
	}
	byKey := map[uint64]vectors.Vector{}
	for i, key := range keys {
		byKey[key] = embedded[i+1]
	}
	return byKey, nil
}

// embedAccepted is embedAll, but leaves out the texts that are refused, and returns why
// they were. One of those would else hold up all others.
func (m *meaning) embedAccepted(
	ctx context.Context,
	probe vectors.Vector,
	texts map[uint64]string,
) (added map[uint64]vectors.Vector, refused map[uint64]error, err error) {
	added, err = m.embedAll(ctx, probe, texts)
	if !errors.Is(err, ErrTextRefused) {
		return added, nil, err
	}
	// A server that is broken refuses the probe too.
	if _, err := m.embedAll(ctx, probe, nil); err != nil {
		return nil, nil, err
	}

	added = map[uint64]vectors.Vector{}
	refused = map[uint64]error{}
	for key, text := range texts {
		one, err := m.embedAll(ctx, probe, map[uint64]string{key: text})
		if errors.Is(err, ErrTextRefused) {
			refused[key] = err
			m.refused.Store(key, true)
		} else if err != nil {
			return nil, nil, err
		}
		maps.Copy(added, one)
	}
	return added, refused, nil
}
