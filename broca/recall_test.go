package broca_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocatest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestConformance(t *testing.T) { testenv.Must(t, brocatest.TestStore(t.Context(), open(t))) }

func TestRecallFindsEveryKindOfWord(t *testing.T) {
	s := open(t,
		"short.md", "The CI runs Go, says IT.", "accent.md", "Pâte fermentée, Straße", "cjk.md", "温室の換気は朝に行う",
		"camel.md", "Send parentId to the HTTPServer.", "file.md", "Run push-repos.py nightly.", "other.md", "Push the repos by hand.",
		"verb.md", "We bought two kubernetes clusters", "cpp.md", "Written in C++", "plan.md", "Plan C", "hindi.md", "नमस्ते दुनिया",
		"tagged.md", "---\ntags: [on-call, '#Ops']\n---\nPager rota", "n1.md", "Port 8080", "n2.md", "Port 8081")
	for query, want := range map[string]string{
		"ci": "short", "go": "short", "ask IT": "short", "pate FERMENTEE": "accent", "strasse": "accent", "換気": "cjk", "朝": "cjk",
		"parentId": "camel", "parentid": "camel", "parent_id": "camel", "server": "camel", "push-repos.py": "file other",
		"buying a cluster": "verb", "kuberntees": "verb", "kube": "verb", "c++": "cpp plan", "दुनिया": "hindi",
		"on-call": "tagged", "ops": "tagged", "8080": "n1", "8082": "", "?!": "", "zebra": "",
	} {
		wantHits(t, s, query, want)
	}
}

func TestRankingWeighsConfidenceAndFreshness(t *testing.T) {
	s := open(t)
	remember(t, s,
		boucle.Entry{ID: "sure", Content: "The oven is slow.", Confidence: 0.9},
		boucle.Entry{ID: "unsure", Content: "The oven is slow.", Confidence: 0.4},
		boucle.Entry{ID: "stale", Content: "The oven is slow.", Confidence: 0.9, ValidUntil: time.Now().AddDate(0, 0, -2)})
	wantHits(t, s, "oven", "sure stale unsure")
	hits, err := s.Recall(t.Context(), boucle.Query{Text: "ovne", Explain: true})
	testenv.Must(t, err)
	testenv.Equal(t, "stale marks", fmt.Sprint(hits[0].Stale, hits[1].Stale), "false true")
	testenv.Contains(t, strings.Join(hits[1].Why, "\n"), `"oven" is spelt nearly like "ovne"`, "confidence 0.9", "stale")
}

func TestSuccessorOutranksWhatItSuperseded(t *testing.T) {
	s := open(t,
		"a.md", "---\nconfidence: 1\nsuperseded_by: b\n---\n# Pump pump\nThe pump runs at six.",
		"b.md", "---\nconfidence: 0.1\nsuperseded_by: c.md\ntype: odd\n---\nThe pump, among many other things, runs.",
		"c.md", "Water twice a day.",
		"x.md", "---\nsuperseded_by: y\n---\ncircle", "y.md", "---\nsuperseded_by: x\n---\ncircle")
	wantHits(t, s, "pump", "c b a")
	testenv.Equal(t, "the best", recall(t, s, boucle.Query{Text: "pump", Limit: 1})[0], "c")
	testenv.Equal(t, "filtered", fmt.Sprint(recall(t, s, boucle.Query{Text: "pump", Type: "fact"})), "[c a]")
	testenv.Equal(t, "hits in a circle", len(recall(t, s, boucle.Query{Text: "circle"})), 2)
}

func TestNeighboursLendButBringNothingIn(t *testing.T) {
	s := open(t)
	for i, content := range []string{"Is the backup, the nightly backup, encrypted?", "Lunch is at noon.", strings.Repeat("filler ", 300) + "backup", "Lunch is at one.", "Unrelated.", "Also unrelated."} {
		remember(t, s, boucle.Entry{ID: fmt.Sprint("e", i), Title: "Note", Content: content, Confidence: []float64{0.8, 1, 0.1, 1, 1, 1}[i], Created: time.Unix(1e9+int64(60*i), 0)})
	}
	wantHits(t, s, "backup", "e0 e2")
	testenv.Equal(t, "the answer first", recall(t, s, boucle.Query{Text: "lunch encrypted"})[0], "e1")
}

func TestOpenStoreNoticesEveryEdit(t *testing.T) {
	s := open(t, "a.md", "apple")
	dir := filepath.Join(s.Dir(), "knowledge")
	for range 3 { // the first looks, the second starts to watch
		wantHits(t, s, "apple", "a")
	}
	info, err := os.Stat(dir + "/a.md")
	testenv.Must(t, err)
	testenv.Write(t, dir, "a.md", "melon", "sub/b.md", "apple")
	testenv.Must(t, os.Chtimes(dir+"/a.md", info.ModTime(), info.ModTime()))
	wantHits(t, s, "apple", "sub/b")
	wantHits(t, s, "melon", "a")
	testenv.Write(t, dir, "sub/b.md", "cherry")
	wantHits(t, s, "cherry", "sub/b")
	testenv.Must(t, os.Remove(dir+"/a.md"))
	wantHits(t, s, "melon", "")
	testenv.Must(t, os.Rename(dir, dir+".old"))
	testenv.Write(t, dir, "c.md", "cherry")
	wantHits(t, s, "cherry", "c")
}

func TestCacheIsIgnoredAndRebuilt(t *testing.T) {
	var files []string
	for i := range 40 {
		files = append(files, fmt.Sprintf("knowledge/e%d.md", i), fmt.Sprint("word", i))
	}
	dir := testenv.Repo(t, append(files, "knowledge/weak.md", "---\nconfidence: 0.5\n---\nweak")...)
	once := func(query, want string) {
		t.Helper()
		s, err := broca.Open(dir)
		testenv.Must(t, err)
		wantHits(t, s, query, want)
	}
	time.Sleep(30 * time.Millisecond) // or the files are too new to be cached
	once("word7", "e7")
	once("weak", "weak")
	testenv.Equal(t, "git status", testenv.Git(t, dir, "status", "--porcelain"), "")
	cache := testenv.Read(t, dir, ".broca/index")
	testenv.Contains(t, cache, "word7")
	for _, damaged := range []string{"", cache[:len(cache)/2], strings.Replace(cache, "word7", "word_", 1)} {
		testenv.Write(t, dir, ".broca/index", damaged)
		once("word7", "e7")
		testenv.Contains(t, testenv.Read(t, dir, ".broca/index"), "word7")
	}
	testenv.Write(t, dir, "knowledge/e7.md", "wordX")
	once("word7", "")

	// A file in the cache folder's place makes it unwritable even for root.
	testenv.Must(t, os.RemoveAll(dir+"/.broca"))
	testenv.Write(t, dir, ".broca", "")
	once("word8", "e8")
}

func TestIncrementalIndexEqualsAFreshOne(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("oven ovens flour rye salt 換気 parentId the"))
	rapid.Check(t, func(rt *rapid.T) {
		s := open(t)
		defer s.Close()
		for range rapid.IntRange(1, 8).Draw(rt, "steps") {
			name := fmt.Sprintf("knowledge/%d.md", rapid.IntRange(0, 5).Draw(rt, "file"))
			if body := rapid.SliceOfN(words, 0, 4).Draw(rt, "body"); len(body) == 0 {
				os.Remove(filepath.Join(s.Dir(), name))
			} else {
				testenv.Write(t, s.Dir(), name, fmt.Sprintf("---\ncreated: 2026-01-01T10:0%d:00Z\n---\n%s", rapid.IntRange(0, 3).Draw(rt, "minute"), strings.Join(body, " ")))
			}
			fresh, _ := broca.Open(s.Dir())
			q := boucle.Query{Text: words.Draw(rt, "query"), Limit: 10}
			if got, want := recall(t, s, q), recall(t, fresh, q); !slices.Equal(got, want) {
				rt.Fatalf("open store found %v, a fresh one %v", got, want)
			}
		}
	})
}
