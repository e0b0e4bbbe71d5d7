package broca

import (
	"context"
	"fmt"
	"os"
	"slices"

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
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Total is how many the entries have.
	Total int `json:"total"`
	// Done is how many of those have a vector.
	Done int `json:"done"`
	// Added is how many of those got it in this call.
	Added int `json:"added"`
	// Refused is how many the embedder would not take. Recall finds those by their words.
	Refused int `json:"refused,omitempty"`
}

// Embed gives a vector to every passage that lacks one. It saves as it goes, so after
// an error or a kill the next call goes on from there. If the model has changed, it
// starts again. It passes over a passage that the embedder refuses, with a warning to
// [Options.Logger]. Recall embeds only a few new passages itself.
func (s *Store) Embed(ctx context.Context, opts EmbedOptions) (Embedded, error) {
	if s.meaning == nil {
		return Embedded{}, ErrNoEmbedder
	}
	if !s.opts.ReadOnly {
		if err := os.MkdirAll(s.dir, dirMode); err != nil {
			return Embedded{}, err
		}
	}
	job := embedJob{store: s, progress: opts.Progress, pending: map[uint64]string{}, files: map[uint64]string{}}
	err := s.viewLibrary(ctx, func(folders library) error { return job.run(ctx, folders) })
	return job.count, err
}

// An embedJob is one call of [Store.Embed].
type embedJob struct {
	store    *Store
	progress func(Embedded)
	probe    vectors.Vector
	pending  map[uint64]string // the texts for the next request
	files    map[uint64]string // where each of those is from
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

	s.meaning.refused.Clear()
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
			f := folders[doc.Folder]
			j.pending[key] = text
			j.files[key] = f.shown(f.fileIn(knowledgeDir, doc.Name))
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
	added, refused, err := j.store.meaning.embedAccepted(ctx, j.probe, j.pending)
	if err != nil {
		return err
	}
	if err := j.store.saveVectors(ctx, j.probe, added); err != nil {
		return err
	}
	for key, cause := range refused {
		problem := Problem{File: j.files[key], Text: fmt.Sprint("a passage is found by its words alone, since ", cause)}
		j.store.meaning.logger.Warn(problem.String())
	}
	clear(j.pending)
	clear(j.files)
	j.count.Refused += len(refused)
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
