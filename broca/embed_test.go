package broca_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocaembed"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func embedderAt(t *testing.T, address string) broca.Embedder {
	t.Helper()
	embedder, err := brocaembed.New(brocaembed.Options{URL: address, Model: "mini"})
	testenv.Must(t, err)
	return embedder
}

// embedFigures are those of a [broca.Embedded], which cannot be compared.
type embedFigures struct{ Total, Done, Added, Refused int }

func embed(t *testing.T, s *broca.Store) embedFigures {
	t.Helper()
	count, err := s.Embed(t.Context(), broca.EmbedOptions{})
	testenv.Must(t, err)
	return embedFigures{Total: count.Total, Done: count.Done, Added: count.Added, Refused: count.Refused}
}

// An embedRig is a folder of 40 notes, and a server that knows a car from an automobile.
type embedRig struct {
	t        *testing.T
	dir      string
	server   *standin.Embeddings
	warnings strings.Builder
}

func newEmbedRig(t *testing.T) *embedRig {
	r := &embedRig{t: t, dir: testenv.Dir(t), server: standin.NewEmbeddings(t, "car automobile", "vet doctor")}
	for i := range 39 {
		testenv.Write(t, r.dir, fmt.Sprintf("n%d.md", i), fmt.Sprintf("# Filler\nNumber w%d", i))
	}
	testenv.Write(t, r.dir, "garage.md", "# Garage\nThe car")
	return r
}

// open opens the folder as a new process would.
func (r *embedRig) open() *broca.Store {
	return openWith(r.t, r.dir, broca.Options{
		Notes:    true,
		Embedder: embedderAt(r.t, r.server.URL),
		Logger:   slog.New(slog.NewTextHandler(&r.warnings, nil)),
	})
}

// wantOneWarning checks the warnings since the last call.
func (r *embedRig) wantOneWarning(part string) {
	r.t.Helper()
	testenv.Equal(r.t, "warnings", strings.Count(r.warnings.String(), "\n"), 1)
	testenv.Contains(r.t, r.warnings.String(), "recall goes by words alone", part)
	r.warnings.Reset()
}

func TestRecallByMeaning(t *testing.T) {
	r := newEmbedRig(t)
	testenv.Equal(t, "embedded", embed(t, r.open()), embedFigures{Total: 40, Done: 40, Added: 40})
	r.server.Take()

	s := r.open()
	wantHits(t, s, "automobile", "garage")
	testenv.Equal(t, "texts for the query and the probe", len(r.server.Take()), 2)
	wantHits(t, s, "garrage", "garage")
	testenv.Equal(t, "the query, corrected and as typed", fmt.Sprint(r.server.Take()[1:]), "[garage garrage]")

	// A recall embeds what is new, down to the passage, and saves it.
	testenv.Write(t, r.dir, "garage.md", "# Garage\nThe car\n## Dog\nA vet")
	hits, err := s.Recall(t.Context(), boucle.Query{Text: "doctor", Explain: true})
	testenv.Must(t, err)
	testenv.Equal(t, "passages", fmt.Sprint(hits[0].Passages), "[{[] Dog 3 ## Dog\nA vet 0}]")
	testenv.Contains(t, fmt.Sprint(hits[0].Why), "near in meaning")
	testenv.Lacks(t, fmt.Sprint(r.server.Take()), "car")
	testenv.Equal(t, "embedded again", embed(t, r.open()), embedFigures{Total: 41, Done: 41})
	testenv.Equal(t, "warnings", r.warnings.String(), "")
}

func TestRecallEmbedsOnlyAFewPassages(t *testing.T) {
	r := newEmbedRig(t)
	s := r.open()
	wantHits(t, s, "w7", "n7")
	testenv.Equal(t, "texts for the query, eight passages and five probes", len(r.server.Take()), 14)
	wantHits(t, s, "w7", "n7")
	r.wantOneWarning("32 of 40 entries have no vector yet")
}

func TestEmbedGoesOnWhereItStopped(t *testing.T) {
	r := newEmbedRig(t)
	requests := 0
	r.server.Inject(func(*http.Request, []byte) standin.Fault {
		if requests++; requests > 2 {
			return standin.Down
		}
		return standin.None
	})
	var progress []int
	note := func(count broca.Embedded) { progress = append(progress, count.Done) }
	_, err := r.open().Embed(t.Context(), broca.EmbedOptions{Progress: note})
	testenv.Fails(t, err, "503")
	testenv.Equal(t, "progress", fmt.Sprint(progress), "[0 16]")

	// A kill may leave half a vector.
	caches, err := filepath.Glob(r.dir + "/.broca/vectors-*")
	testenv.Must(t, err)
	saved := testenv.Read(t, caches[0])
	testenv.Must(t, os.Truncate(caches[0], int64(len(saved)-100)))
	r.server.Fail(standin.None)
	testenv.Equal(t, "embedded", embed(t, r.open()), embedFigures{Total: 40, Done: 40, Added: 25})
	testenv.Equal(t, "added later", embed(t, r.open()).Added, 0)
}

func TestEmbedDropsVectorsThatAreMostlyUnused(t *testing.T) {
	r := newEmbedRig(t)
	embed(t, r.open())
	for i := range 30 {
		testenv.Must(t, os.Remove(fmt.Sprintf("%s/n%d.md", r.dir, i)))
	}
	embed(t, r.open())
	finding := r.open().SelfCheck(t.Context(), boucle.ScopeServices, &boucle.Iteration{})[0]
	testenv.Contains(t, finding.Message, "10 passages have a vector")
}

func TestADeadServerGivesWordsAndOneWarning(t *testing.T) {
	r := newEmbedRig(t)
	embed(t, r.open())
	r.server.Fail(standin.Down)
	before := r.server.Requests()
	s := r.open()
	wantHits(t, s, "car", "garage")
	wantHits(t, s, "automobile", "")
	r.wantOneWarning("503")
	testenv.Equal(t, "requests", r.server.Requests()-before, 1)

	it := &boucle.Iteration{Record: boucle.Record{Started: time.Now()}, Logger: slog.Default()}
	_, err := r.open().Recall(boucle.NewContext(t.Context(), it), boucle.Query{Text: "car"})
	testenv.Must(t, err)
	testenv.Equal(t, "an iteration's problem is for the operator", it.Problems[0].ForOperator, true)
	testenv.Equal(t, "doctor", s.SelfCheck(t.Context(), boucle.ScopeServices, it)[0].Level, boucle.LevelWarning)
}

func TestAChangedModelGivesWordsUntilEmbedHasRun(t *testing.T) {
	r := newEmbedRig(t)
	s := r.open()
	embed(t, s)
	r.server.Do(func() { r.server.Version++ })
	wantHits(t, s, "car", "garage")
	wantHits(t, s, "automobile", "")
	r.wantOneWarning("another model")

	testenv.Equal(t, "added", embed(t, r.open()).Added, 40)
	wantHits(t, s, "automobile", "garage")
}

// A silentEmbedder never answers.
type silentEmbedder struct{}

func (silentEmbedder) Model() string { return "silent" }

func (silentEmbedder) Embed(ctx context.Context, _ []string) ([][]float32, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestASlowServerIsWaitedForOnceAMinute(t *testing.T) {
	dir := testenv.Dir(t, "knowledge/a.md", "heron")
	synctest.Test(t, func(t *testing.T) {
		var warnings strings.Builder
		logger := slog.New(slog.NewTextHandler(&warnings, nil))
		s := openWith(t, dir, broca.Options{Embedder: silentEmbedder{}, Logger: logger})
		var waits []time.Duration
		for _, pause := range []time.Duration{0, time.Second, time.Minute} {
			time.Sleep(pause)
			start := time.Now()
			wantHits(t, s, "heron", "a")
			waits = append(waits, time.Since(start))
		}
		testenv.Equal(t, "waits", fmt.Sprint(waits), "[3s 0s 3s]")
		testenv.Equal(t, "warnings", strings.Count(warnings.String(), "took more than 3s"), 1)
	})
}

func TestARealModelFindsOtherWords(t *testing.T) {
	dir := testenv.Dir(t,
		"a.md", "The automobile gets new tyres every second autumn.",
		"b.md", "Rex is vaccinated at the surgery on Mill Lane.",
		"c.md", "Sourdough needs a night in the fridge before baking.",
		"d.md", "The mortgage is paid on the first of the month.",
		"dense.md", strings.Repeat("{#1:[@];", 150)) // this has more tokens than the model takes
	s := openWith(t, dir, broca.Options{Notes: true, Embedder: embedderAt(t, testenv.StartLlama(t))})
	testenv.Equal(t, "embedded", embed(t, s).Done, 5)
	for query, want := range map[string]string{"car wheels": "a", "making bread": "c", "house loan": "d"} {
		testenv.Equal(t, query, recall(t, s, boucle.Query{Text: query})[0], want)
	}
}

// A pickyEmbedder refuses a request that holds a certain word, as a server with a content filter does.
type pickyEmbedder struct{ broca.Embedder }

func (e pickyEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if strings.Contains(fmt.Sprint(texts), "poison") {
		return nil, fmt.Errorf("%w: not that", broca.ErrTextRefused)
	}
	return e.Embedder.Embed(ctx, texts)
}

func TestARefusedPassageHoldsUpNoOther(t *testing.T) {
	r := newEmbedRig(t)
	testenv.Write(t, r.dir, "z.md", "poison")
	opts := r.open().Options()
	opts.Embedder = pickyEmbedder{opts.Embedder}
	want := embedFigures{Total: 41, Done: 40, Added: 40, Refused: 1}
	testenv.Equal(t, "embedded", embed(t, openWith(t, r.dir, opts)), want)
	testenv.Contains(t, r.warnings.String(), "z.md", "not that")

	testenv.Write(t, r.dir, "dog.md", "A vet")
	wantHits(t, openWith(t, r.dir, opts), "doctor", "dog")
}

func TestAWordThatLooksLikeATypoKeepsItsMeaning(t *testing.T) {
	r := newEmbedRig(t)
	testenv.Write(t, r.dir, "dog.md", "A vet", "vector.md", "A docter, and some other things")
	s := r.open()
	embed(t, s)
	wantAll(t, s, boucle.Query{Text: "doctor"}, "dog vector")
}

// A pacedEmbedder takes a time for each text.
type pacedEmbedder struct{ perText time.Duration }

func (pacedEmbedder) Model() string { return "paced" }

func (e pacedEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(e.perText * time.Duration(len(texts))):
		return slices.Repeat([][]float32{{1, 2}}, len(texts)), nil
	}
}

func TestRecallKeepsWhatASlowServerHasEmbedded(t *testing.T) {
	dir := newEmbedRig(t).dir
	synctest.Test(t, func(t *testing.T) {
		opts := broca.Options{Notes: true, Embedder: pacedEmbedder{450 * time.Millisecond}}
		opts.Logger = slog.New(slog.DiscardHandler)
		wantHits(t, openWith(t, dir, opts), "car", "garage")
		testenv.Equal(t, "left to embed", embed(t, openWith(t, dir, opts)).Added, 38)
	})
}
