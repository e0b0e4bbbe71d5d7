package broca

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/vectors"
)

// textsPerRequest is small, so that an interrupted Embed loses little.
const textsPerRequest = 16

// probeText is embedded with every query, to tell whether the model is still the same.
const probeText = "A heron stands in the river."

// An Embedder turns texts into vectors that are near each other if the texts mean much
// the same. [github.com/boucle-go/boucle/broca/brocaembed] has one for the usual servers.
type Embedder interface {
	// Model names the model. Vectors are cached under that name.
	Model() string
	// Embed returns a vector for each text, in order. A text has up to about 2,000
	// bytes. Embed may be called from several goroutines, and has to return when ctx ends.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// EmbedOptions adjust [Store.Embed].
type EmbedOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Progress, if set, is called at the start and after each request.
	Progress func(Embedded)
}

// Embedded counts passages. Those with the same text count as one.
type Embedded struct {
	// Total is how many the entries have.
	Total int `json:"total"`
	// Done is how many of those have a vector.
	Done int `json:"done"`
	// Added is how many of those got it in this call.
	Added int `json:"added"`
}

// Embed gives a vector to every passage that lacks one. It saves as it goes, so after
// an error or a kill the next call goes on from there. If the model has changed, it
// starts again. Recall embeds only a few new passages itself.
func (s *Store) Embed(ctx context.Context, opts EmbedOptions) (Embedded, error) {
	if s.meaning == nil {
		return Embedded{}, ErrNoEmbedder
	}
	if !s.opts.ReadOnly {
		if err := os.MkdirAll(s.dir, dirMode); err != nil {
			return Embedded{}, err
		}
	}
	job := embedJob{store: s, progress: opts.Progress, pending: map[uint64]string{}}
	err := s.viewLibrary(ctx, func(folders library) error { return job.run(ctx, folders) })
	return job.count, err
}

// An embedJob is one call of [Store.Embed].
type embedJob struct {
	store    *Store
	progress func(Embedded)
	probe    vectors.Vector
	pending  map[uint64]string // the texts for the next request
	count    Embedded
}

func (j *embedJob) run(ctx context.Context, folders library) error {
	s := j.store
	ix, err := s.currentIndex(ctx, folders)
	if err != nil {
		return err
	}
	probed, err := s.meaning.embed(ctx, []string{probeText})
	if err != nil {
		return err
	}
	j.probe = probed[0]
	if err := s.saveVectors(ctx, j.probe, nil); err != nil {
		return err
	}

	wanted := map[uint64]bool{}
	for _, doc := range ix.Docs {
		for _, key := range doc.Keys() {
			if !wanted[uint64(key)] && s.meaning.has(key) {
				j.count.Done++
			}
			wanted[uint64(key)] = true
		}
	}
	j.count.Total = len(wanted)
	j.report()

	for _, doc := range slices.Backward(ix.Docs) {
		for key, text := range s.meaning.missingTexts(folders, doc) {
			j.pending[key] = text
			if len(j.pending) < textsPerRequest {
				continue
			}
			if err := j.flush(ctx); err != nil {
				return err
			}
		}
	}
	if err := j.flush(ctx); err != nil {
		return err
	}
	s.meaning.recovered()
	return s.dropUnusedVectors(ctx, wanted)
}

// flush embeds and saves the pending texts.
func (j *embedJob) flush(ctx context.Context) error {
	if len(j.pending) == 0 {
		return nil
	}
	added, err := j.store.meaning.embedAll(ctx, j.probe, j.pending)
	if err != nil {
		return err
	}
	if err := j.store.saveVectors(ctx, j.probe, added); err != nil {
		return err
	}
	clear(j.pending)
	j.count.Added += len(added)
	j.count.Done = min(j.count.Done+len(added), j.count.Total)
	j.report()
	return nil
}

func (j *embedJob) report() {
	if j.progress != nil {
		j.progress(j.count)
	}
}

func (m *meaning) has(key index.Key) bool {
	_, ok := m.vectors.Get(uint64(key))
	return ok
}

// missingTexts returns the passages of doc that have no vector, by their keys.
func (m *meaning) missingTexts(folders library, doc *index.Doc) map[uint64]string {
	if !slices.ContainsFunc(doc.Keys(), func(key index.Key) bool { return !m.has(key) }) {
		return nil
	}
	n, err := folders.readDoc(doc)
	if err != nil {
		return nil // it has gone this instant
	}
	missing := map[uint64]string{}
	for key, text := range index.TextsToEmbed(n) {
		if !m.has(key) {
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
			return nil, fmt.Errorf("from the embedder, %w", err)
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
