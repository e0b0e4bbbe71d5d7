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
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestOpenStoreNoticesEveryEdit(t *testing.T) {
	s := open(t, "a.md", "apple")
	dir := filepath.Join(s.Dir(), "knowledge")
	for range 3 { // the first search scans, and the second starts to watch
		wantHits(t, s, "apple", "a")
	}

	// An edit that keeps the file's size and time, and a file in a new folder.
	info, err := os.Stat(dir + "/a.md")
	testenv.Must(t, err)
	testenv.Write(t, dir, "a.md", "melon", "sub/b.md", "apple")
	testenv.Must(t, os.Chtimes(dir+"/a.md", info.ModTime(), info.ModTime()))
	wantHits(t, s, "apple", "sub/b")
	wantHits(t, s, "melon", "a")

	// An edit in the new folder.
	testenv.Write(t, dir, "sub/b.md", "cherry")
	wantHits(t, s, "cherry", "sub/b")

	// A removal.
	testenv.Must(t, os.Remove(dir+"/a.md"))
	wantHits(t, s, "melon", "")

	// Another folder in the place of knowledge/.
	testenv.Must(t, os.Rename(dir, dir+".old"))
	testenv.Write(t, dir, "c.md", "cherry")
	wantHits(t, s, "cherry", "c")
}

func TestCacheIsIgnoredAndRebuilt(t *testing.T) {
	// Recalling the doubtful entry leaves a mark, which git has to ignore too.
	files := []string{"knowledge/weak.md", "---\nconfidence: 0.5\n---\nweak"}
	for i := range 40 { // enough for the index to be saved
		files = append(files, fmt.Sprintf("knowledge/e%d.md", i), fmt.Sprint("word", i))
	}
	dir := testenv.Repo(t, files...)
	time.Sleep(30 * time.Millisecond) // or the files are too new to be cached

	// Each search opens the store again, as a new process would.
	wantHits(t, openDir(t, dir), "word7", "e7")
	wantHits(t, openDir(t, dir), "weak", "weak")
	testenv.Equal(t, "git status", testenv.Git(t, dir, "status", "--porcelain"), "")
	cache := testenv.Read(t, dir, ".broca/index")
	testenv.Contains(t, cache, "word7")

	for _, damaged := range []string{"", cache[:len(cache)/2], strings.Replace(cache, "word7", "word_", 1)} {
		testenv.Write(t, dir, ".broca/index", damaged)
		wantHits(t, openDir(t, dir), "word7", "e7")
		testenv.Contains(t, testenv.Read(t, dir, ".broca/index"), "word7")
	}

	testenv.Write(t, dir, "knowledge/e7.md", "wordX")
	wantHits(t, openDir(t, dir), "word7", "")

	// A file in the cache folder's place makes it unwritable even for root.
	testenv.Must(t, os.RemoveAll(dir+"/.broca"))
	testenv.Write(t, dir, ".broca", "")
	wantHits(t, openDir(t, dir), "word8", "e8")
}

func TestIncrementalIndexEqualsAFreshOne(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("oven ovens flour rye salt 換気 parentId the"))
	rapid.Check(t, func(rt *rapid.T) {
		s := open(t)
		defer s.Close() // or the watches of all the runs would stay open until the end
		for range rapid.IntRange(1, 8).Draw(rt, "steps") {
			name := fmt.Sprintf("knowledge/%d.md", rapid.IntRange(0, 5).Draw(rt, "file"))
			body := rapid.SliceOfN(words, 0, 4).Draw(rt, "body")
			if len(body) == 0 {
				testenv.Must(t, os.RemoveAll(filepath.Join(s.Dir(), name)))
			} else {
				minute := rapid.IntRange(0, 3).Draw(rt, "minute")
				frontmatter := fmt.Sprintf("---\ncreated: 2026-01-01T10:%02d:00Z\n---\n", minute)
				testenv.Write(t, s.Dir(), name, frontmatter+strings.Join(body, " "))
			}

			q := boucle.Query{Text: words.Draw(rt, "query"), Limit: 10}
			got := recall(t, s, q)
			want := recall(t, openDir(t, s.Dir()), q)
			if !slices.Equal(got, want) {
				rt.Fatalf("the open store found %v, and a fresh one %v", got, want)
			}
		}
	})
}
