package broca_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocatest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestConformance(t *testing.T) {
	testenv.Must(t, brocatest.TestStore(t.Context(), open(t)))
}

func TestStrictConformance(t *testing.T) {
	s := open(t)
	testenv.Must(t, brocatest.TestStoreStrict(t.Context(), s, brocatest.StrictOptions{
		ReadJournal: func(ctx context.Context, store boucle.MemoryStore) ([]string, error) {
			items, err := store.(*broca.Store).JournalItems(ctx)
			if err != nil {
				return nil, err
			}
			var notes []string
			for _, item := range items {
				notes = append(notes, item.Text)
			}
			return notes, nil
		},
		Reopen: func(context.Context) (boucle.MemoryStore, error) { return openDir(t, s.Dir()), nil },
	}))
}

func TestRecallFindsEveryKindOfWord(t *testing.T) {
	s := open(t,
		"short.md", "The CI runs Go, says IT.",
		"accent.md", "Pâte fermentée, Straße",
		"cjk.md", "温室の換気は朝に行う",
		"camel.md", "Send parentId to the HTTPServer.",
		"file.md", "Run push-repos.py nightly.",
		"other.md", "Push the repos by hand.",
		"verb.md", "We bought two kubernetes clusters",
		"cpp.md", "Written in C++",
		"plan.md", "Plan C",
		"hindi.md", "नमस्ते दुनिया",
		"tagged.md", "---\ntags: [on-call, '#Ops']\n---\nPager rota",
		"n1.md", "Port 8080",
		"n2.md", "Port 8081")
	cases := []struct{ query, want string }{
		{"ci", "short"},
		{"go", "short"},
		{"ask IT", "short"},
		{"pate FERMENTEE", "accent"},
		{"strasse", "accent"},
		{"換気", "cjk"},
		{"朝", "cjk"},
		{"parentId", "camel"},
		{"parentid", "camel"},
		{"parent_id", "camel"},
		{"server", "camel"},
		{"push-repos.py", "file other"},
		{"buying a cluster", "verb"},
		{"kuberntees", "verb"},
		{"kube", "verb"},
		{"c++", "cpp plan"},
		{"दुनिया", "hindi"},
		{"on-call", "tagged"},
		{"ops", "tagged"},
		{"8080", "n1"},
		{"8082", ""},
		{"?!", ""},
		{"zebra", ""},
	}
	for _, c := range cases {
		wantHits(t, s, c.query, c.want)
	}
}

func TestRankingWeighsConfidenceAndFreshness(t *testing.T) {
	const content = "The oven is slow."
	s := open(t)
	remember(t, s,
		boucle.Entry{ID: "sure", Content: content, Confidence: 0.9},
		boucle.Entry{ID: "unsure", Content: content, Confidence: 0.4},
		boucle.Entry{ID: "stale", Content: content, Confidence: 0.9, ValidUntil: time.Now().AddDate(0, 0, -2)})
	wantHits(t, s, "oven", "sure stale unsure")

	hits, err := s.Recall(t.Context(), boucle.Query{Text: "ovne", Explain: true})
	testenv.Must(t, err)
	testenv.Equal(t, "the first hit is stale", hits[0].Stale, false)
	testenv.Equal(t, "the second hit is stale", hits[1].Stale, true)
	reasons := strings.Join(hits[1].Why, "\n")
	testenv.Contains(t, reasons, `"oven" is spelt nearly like "ovne"`, "confidence 0.9", "stale")
}

func TestSuccessorOutranksWhatItSuperseded(t *testing.T) {
	s := open(t,
		"a.md", "---\nconfidence: 1\nsuperseded_by: b\n---\n# Pump pump\nThe pump runs at six.",
		"b.md", "---\nconfidence: 0.1\nsuperseded_by: c.md\ntype: odd\n---\nThe pump, among many other things, runs.",
		"c.md", "Water twice a day.",
		"x.md", "---\nsuperseded_by: y\n---\ncircle",
		"y.md", "---\nsuperseded_by: x\n---\ncircle")
	wantHits(t, s, "pump", "c b a")
	testenv.Equal(t, "the best", fmt.Sprint(recall(t, s, boucle.Query{Text: "pump", Limit: 1})), "[c]")
	testenv.Equal(t, "filtered", fmt.Sprint(recall(t, s, boucle.Query{Text: "pump", Type: "fact"})), "[c a]")
	testenv.Equal(t, "hits in a circle", len(recall(t, s, boucle.Query{Text: "circle"})), 2)
}

func TestNeighboursLendButBringNothingIn(t *testing.T) {
	s := open(t)
	conversation := []boucle.Entry{
		{ID: "e0", Confidence: 0.8, Content: "Is the backup, the nightly backup, encrypted?"},
		{ID: "e1", Confidence: 1, Content: "Lunch is at noon."},
		{ID: "e2", Confidence: 0.1, Content: strings.Repeat("filler ", 300) + "backup"},
		{ID: "e3", Confidence: 1, Content: "Lunch is at one."},
		{ID: "e4", Confidence: 1, Content: "Unrelated."},
		{ID: "e5", Confidence: 1, Content: "Also unrelated."},
	}
	start := time.Unix(1e9, 0)
	for i, e := range conversation {
		e.Title = "Note"
		e.Created = start.Add(time.Duration(i) * time.Minute)
		remember(t, s, e)
	}
	wantHits(t, s, "backup", "e0 e2")
	testenv.Equal(t, "the answer first", recall(t, s, boucle.Query{Text: "lunch encrypted"})[0], "e1")
}
