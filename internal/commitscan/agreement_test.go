package commitscan_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const remoteRef = "refs/remotes/origin/main"

var (
	secrets = []string{token, "AKIA" + strings.Repeat("A", 16), password}
	names   = rapid.SampledFrom([]string{"a", "b", "docs/a", "docs/c d", ".env"})
	lines   = rapid.SampledFrom(append([]string{"# Setup", "Run it, and then run it again.", "A=1"}, secrets...))
)

// A world is a repository whose files are changed at random. Its remote is a
// tracking ref, which is all that the checks see of one.
type world struct {
	t   *testing.T
	rt  *rapid.T
	dir string
	// files holds what is on disk.
	files map[string]string
	// published holds the secrets that a person has pushed.
	published map[string]bool
}

func newWorld(t *testing.T, rt *rapid.T) *world {
	w := &world{t: t, rt: rt, dir: testenv.Repo(t), files: map[string]string{}, published: map[string]bool{}}
	w.edit()
	w.personPushes()
	return w
}

func (w *world) git(args ...string) string { return testenv.Git(w.t, w.dir, args...) }

func (w *world) write(name, content string) {
	w.files[name] = content
	testenv.Write(w.t, w.dir, name, content)
}

func (w *world) remove(name string) {
	delete(w.files, name)
	testenv.Must(w.t, os.RemoveAll(filepath.Join(w.dir, name)))
}

// edit writes, copies, renames and removes some files.
func (w *world) edit() {
	for range rapid.IntRange(1, 3).Draw(w.rt, "edits") {
		name := names.Draw(w.rt, "file")
		content, exists := w.files[name]
		kind := rapid.SampledFrom([]string{"write", "copy", "rename", "remove"}).Draw(w.rt, "edit")
		if !exists || kind == "write" {
			w.write(name, w.drawContent())
			continue
		}
		if kind != "copy" {
			w.remove(name)
		}
		if kind != "remove" {
			w.write(names.Draw(w.rt, "new name"), content)
		}
	}
}

func (w *world) drawContent() string {
	text := strings.Join(rapid.SliceOfN(lines, 1, 3).Draw(w.rt, "lines"), "\n") + "\n"
	switch rapid.SampledFrom([]string{"plain", "CRLF", "UTF-16"}).Draw(w.rt, "encoding") {
	case "CRLF":
		return strings.ReplaceAll(text, "\n", "\r\n")
	case "UTF-16":
		return "\xff\xfe" + wide(text)
	}
	return text
}

func (w *world) personPushes() {
	w.git("update-ref", remoteRef, commit(w.t, w.dir, "By a person"))
	for _, value := range w.newSecrets(slices.Collect(maps.Values(w.files))...) {
		w.published[value] = true
	}
}

// newSecrets returns the unpublished secrets in texts, without the code under test.
func (w *world) newSecrets(texts ...string) []string {
	all := strings.ReplaceAll(strings.Join(texts, "\n"), "\x00", "")
	return slices.DeleteFunc(slices.Clone(secrets), func(value string) bool {
		return w.published[value] || !strings.Contains(all, value)
	})
}

// loopCommits commits what the check before a commit lets through.
func (w *world) loopCommits() {
	w.git("add", "-A")
	changed := strings.FieldsFunc(w.git("diff", "--cached", "--name-only", "--no-renames", "-z"),
		func(r rune) bool { return r == 0 })
	it := &boucle.Iteration{Pending: &boucle.PendingCommit{Tree: boucle.WorkTree{Dir: w.dir}, Paths: changed}}
	it.AddSecret(password)
	verdict, err := commitscan.Pending(w.t.Context(), it, nil)
	testenv.Must(w.t, err)

	for _, leak := range verdict.Leaks {
		if leak.File != ".env" && len(w.newSecrets(w.files[leak.File])) == 0 {
			w.rt.Fatalf("%s was left out, and has no new secret", leak.File)
		}
	}
	passed := verdict.Passed(changed)
	for _, file := range changed {
		if !slices.Contains(passed, file) {
			w.git("reset", "-q", "--", file)
		}
	}
	w.git("commit", "--allow-empty", "-m", "By the loop")
}

func (w *world) outgoing() (*git.Repo, commitscan.Options) {
	repo, err := git.Open(w.t.Context(), w.dir)
	testenv.Must(w.t, err)
	return repo, commitscan.Options{
		Tip:       repo.Head,
		Published: []string{w.git("rev-parse", remoteRef)},
		Known:     []string{password},
		Allowed:   func(string) bool { return false },
	}
}

// checkPushable fails unless the outgoing commits pass, and deserve to.
func (w *world) checkPushable() {
	repo, opts := w.outgoing()
	leaks, err := commitscan.Find(w.t.Context(), repo, opts)
	testenv.Must(w.t, err)
	if len(leaks) > 0 {
		w.rt.Fatalf("the push is refused for %v", leaks)
	}
	if found := w.newSecrets(w.git("log", "-p", "--text", remoteRef+"..HEAD")); len(found) > 0 {
		w.rt.Fatalf("the push would publish %v", found)
	}
}

func TestWhatTheLoopCommitsMayBePushed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorld(t, rt)
		for range 3 {
			w.edit()
			w.loopCommits()
			w.checkPushable()
			switch rapid.SampledFrom([]string{"nobody", "the loop", "a person"}).Draw(rt, "who pushes") {
			case "the loop":
				w.git("update-ref", remoteRef, "HEAD")
			case "a person":
				w.personPushes()
			}
		}
	})
}

func TestWhatScrubLeavesMayBePushed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorld(t, rt)
		for i := range 3 {
			w.edit()
			commit(t, w.dir, fmt.Sprintf("Step %d\n\n%s", i, lines.Draw(rt, "message")))
		}
		w.edit()
		repo, opts := w.outgoing()
		_, err := commitscan.Scrub(t.Context(), repo, opts)
		testenv.Must(t, err)

		w.checkPushable()
		if subjects := w.git("log", "--format=%s", remoteRef+"..HEAD"); subjects != "Step 2\nStep 1\nStep 0" {
			rt.Fatalf("the commits are now %q", subjects)
		}
		for name, content := range w.files {
			if testenv.Read(t, w.dir, name) != content {
				rt.Fatalf("%s has changed", name)
			}
		}
		w.loopCommits()
		w.checkPushable()
	})
}
