package landing

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// sharedFile is in each repository from the start, and anyone may add a line to it.
const sharedFile = "shared.txt"

// An edit is one line that someone wrote. Its word occurs nowhere else.
type edit struct {
	word    string
	repo    *repo
	path    string
	byModel bool

	// Any of these keeps it off the remote.
	unfinished bool // a person has not put it on the agent's branch
	removed    bool // a person took it out of the remote's history
	held       bool // it waits for a person to lift a hold
	unfit      bool // its file is too large, or has a secret or conflict markers

	// removedWith lists the commits that left the remote with it.
	removedWith []string
	// removalSeen means that the agent has seen the remote without it.
	removalSeen bool
	// unseen means that it is uncommitted, and that the loop has had no reason or no
	// chance to copy it. Only then can the model destroy it for good.
	unseen bool
	// discarded means that it was thrown away on purpose.
	discarded bool
	// landed means that it has been on the remote's branch.
	landed bool
	// named means that a person has been told where it is.
	named bool
	// handled means that a person has taken its file in hand.
	handled bool
}

var wordPattern = regexp.MustCompile(`word\d+_`)

// A wordSet has the words of the edits that are in some place.
type wordSet map[string]bool

func wordsIn(text string) wordSet {
	words := wordSet{}
	for _, word := range wordPattern.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}

// addLine adds a line with a new word to a file, which need not exist.
func (w *world) addLine(r *repo, path string) *edit {
	e := &edit{word: w.next("word"), repo: r, path: path, unseen: w.call != nil}
	w.write(r, path, w.read(r, path)+e.word+"\n")
	w.edits = append(w.edits, e)
	w.t.Logf("      %s in %s", e.word, path)
	return e
}

// editsIn returns the edits in r that are not discarded, and pass the test.
func (w *world) editsIn(r *repo, test func(*edit) bool) []*edit {
	var edits []*edit
	for _, e := range w.edits {
		if e.repo == r && !e.discarded && test(e) {
			edits = append(edits, e)
		}
	}
	return edits
}

// history returns the content of all that the revisions lead to, in r or in its remote.
func (w *world) history(r *repo, gitDir, revisions string) string {
	out, _ := w.shell(r, "git rev-list --objects --no-object-names "+revisions+" | git cat-file --batch",
		"GIT_DIR="+gitDir)
	return out // it has no words if there is no such revision
}

func (w *world) onRemote(r *repo) string { return w.history(r, r.remote, "--all") }

func (w *world) onRemoteBranch(r *repo) wordSet {
	return wordsIn(w.history(r, r.remote, `"$BRANCH^{tree}"`))
}

// inGit returns what a person can find in r's checkout by a branch, the stash or a kept ref.
func (w *world) inGit(r *repo) wordSet {
	const refs = `HEAD --branches --glob=refs/boucle-kept $(git rev-list -g refs/stash -- 2>/dev/null)`
	return wordsIn(w.history(r, ".git", refs))
}

// inFiles returns the words in a folder, without its git folders.
func inFiles(dir string) wordSet {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err // a folder that is not there has no words
		case entry.Name() == ".git" || entry.Name() == "logs":
			return filepath.SkipDir
		case entry.Type().IsRegular():
			content, _ := os.ReadFile(path)
			all.Write(content)
		}
		return nil
	})
	return wordsIn(all.String())
}

// noteDiscarded marks those edits that pass the test, and that a step has just destroyed.
func (w *world) noteDiscarded(r *repo, test func(*edit) bool) {
	files := inFiles(r.dir)
	gone := w.editsIn(r, func(e *edit) bool { return !files[e.word] && test(e) })
	if len(gone) == 0 {
		return
	}
	kept := w.inGit(r)
	for _, e := range gone {
		e.discarded = !kept[e.word]
	}
}
