package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/vectors"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// embedTimeout is all that one recall waits for the embedder.
	embedTimeout = 3 * time.Second
	// embedPause is how long recall leaves the embedder alone after a failure.
	embedPause = time.Minute
	// maxNewPassages is how many passages a recall embeds beside its query.
	maxNewPassages = 8
	// newPassagesPerRequest is small, so that a slow server gets some of those done in time.
	newPassagesPerRequest = 2
	// maxEmbeddedQuery is how many bytes of a query are embedded.
	maxEmbeddedQuery = 1000
)

var errModelChanged = errors.New("the embedding server now runs another model under the same name")

// meaning is what a Store with an Embedder has.
type meaning struct {
	embedder Embedder
	logger   *slog.Logger
	vectors  vectors.Set
	// refused has the keys of the passages that the embedder would not take.
	refused sync.Map

	// queries and passages say whether a recall may embed each.
	queries, passages gate
	// warned says that the present trouble has been reported.
	warned atomic.Bool
}

func newMeaning(embedder Embedder, logger *slog.Logger) *meaning {
	return &meaning{embedder: embedder, logger: cmp.Or(logger, slog.Default())}
}

// similarityTo returns how near each passage is to the nearest of a query's readings. If
// that cannot be told, it warns and returns nil, so that recall goes by words alone.
func (s *Store) similarityTo(
	ctx context.Context,
	readings []string,
	folders library,
	ix *index.Index,
) index.Similarity {
	m := s.meaning
	if !m.queries.isOpen() {
		return nil
	}
	s.loadVectors(ctx)
	limited, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	texts := []string{probeText}
	for _, reading := range readings {
		texts = append(texts, text.Head(reading, maxEmbeddedQuery))
	}
	embedded, err := m.embed(limited, texts)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		if limited.Err() != nil {
			err = fmt.Errorf("the embedding server took more than %v", embedTimeout)
		}
		m.queries.pause()
		m.warn(ctx, err.Error())
		return nil
	}

	probe, wanted := embedded[0], embedded[1:]
	embedCommand := setting.Wording(ctx).Command("memory embed", "broca.Store.Embed")
	if !m.vectors.IsFrom(probe) {
		m.warn(ctx, fmt.Sprintf("%v: run %s", errModelChanged, embedCommand))
		return nil
	}
	s.embedNewest(limited, probe, folders, ix)
	if lacking := m.countLacking(ix); 2*lacking > len(ix.Docs) {
		m.warn(ctx, fmt.Sprintf("%d of %d entries have no vector yet: run %s", lacking, len(ix.Docs), embedCommand))
		return nil
	}

	m.recovered()
	return func(key index.Key) (float32, bool) {
		v, ok := m.vectors.Get(uint64(key))
		nearest := float32(-1)
		for _, reading := range wanted {
			nearest = max(nearest, v.Cosine(reading))
		}
		return nearest, ok
	}
}

// embedNewest embeds a few of the passages that lack a vector. A failure costs only their meaning.
func (s *Store) embedNewest(ctx context.Context, probe vectors.Vector, folders library, ix *index.Index) {
	m := s.meaning
	if !m.passages.isOpen() {
		return
	}
	texts := map[uint64]string{}
	for _, f := range folders {
		for _, doc := range slices.Backward(ix.In(f.number)) {
			if len(texts) == maxNewPassages {
				break
			}
			for key, text := range m.missingTexts(folders, doc) {
				if len(texts) < maxNewPassages {
					texts[key] = text
				}
			}
		}
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(texts)), newPassagesPerRequest) {
		batch := map[uint64]string{}
		for _, key := range keys {
			batch[key] = texts[key]
		}
		added, _, err := m.embedAccepted(ctx, probe, batch)
		if err != nil {
			m.passages.pause()
			return
		}
		_ = s.saveVectors(ctx, probe, added) // the folder may be read-only
	}
}

// countLacking counts the entries of which no passage has a vector.
func (m *meaning) countLacking(ix *index.Index) int {
	lacking := 0
	for _, doc := range ix.Docs {
		if !slices.ContainsFunc(doc.Keys(), m.has) {
			lacking++
		}
	}
	return lacking
}

// A gate stays shut for embedPause after a failure.
type gate struct{ opens atomic.Pointer[time.Time] }

func (g *gate) isOpen() bool {
	opens := g.opens.Load()
	return opens == nil || !time.Now().Before(*opens)
}

func (g *gate) pause() { g.opens.Store(new(time.Now().Add(embedPause))) }

// recovered ends the present trouble, so that the next is reported.
func (m *meaning) recovered() {
	m.warned.Store(false)
	m.queries.opens.Store(nil)
}

// warn says once why recall goes by words alone.
func (m *meaning) warn(ctx context.Context, cause string) {
	if m.warned.Swap(true) {
		return
	}
	const maxBytes = 500
	message := "recall goes by words alone, since " + text.Line(cause, maxBytes)
	switch it := boucle.FromContext(ctx); {
	case it == nil || it.Logger == nil:
		m.logger.Warn(message)
	case it.Started.IsZero(): // it only stands in for an iteration, and nothing reads its problems
		it.Logger.Warn(message)
	default:
		it.AddProblem(boucle.Problem{Source: "memory", Key: "embeddings", Text: message, ForOperator: true})
	}
}
