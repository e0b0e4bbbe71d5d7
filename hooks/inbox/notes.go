package inbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/notefile"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/internal/text"
)

// notesDir is where a model may leave a question as a note, in the agent folder.
const notesDir = "actions"

// replaceAfter is how old an open question has to be for a change in its note to replace it.
// A model may rewrite a note in every iteration, and each new question is an alert.
const replaceAfter = time.Hour

// readNotes returns the text of each note that is not blank, by its path.
func readNotes(it *boucle.Iteration) map[string]string {
	read, _ := notefile.Read(it.Dir, notesDir) // contextsrc.Actions reports a note that cannot be read
	notes := map[string]string{}
	for _, note := range read {
		notes[note.Path] = tidy(note.Text)
	}
	return notes
}

func hashOf(note string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(note))) }

// knowNotes keeps the notes that an agent has to begin with from being taken for new questions.
func (l *ledger) knowNotes(notes map[string]string) {
	l.Notes = map[string]string{}
	for path, note := range notes {
		l.Notes[path] = hashOf(note)
	}
}

// takeNotes makes a question of each note that is new or has changed, in place of the one
// that it had. A note that is gone takes its question with it.
func (l *ledger) takeNotes(it *boucle.Iteration, notes map[string]string) {
	isGone := func(path string) bool { return path != "" && notes[path] == "" }
	l.Questions = slices.DeleteFunc(l.Questions, func(q Question) bool { return isGone(q.File) })
	maps.DeleteFunc(l.Notes, func(path, _ string) bool { return isGone(path) })

	for _, path := range slices.Sorted(maps.Keys(notes)) {
		isRecent := func(q Question) bool { return q.File == path && storedtime.Age(q.Asked) < replaceAfter }
		if l.Notes[path] == hashOf(notes[path]) || slices.ContainsFunc(l.Questions, isRecent) {
			continue
		}
		if err := l.takeNote(it, path, notes[path]); err != nil {
			trouble := fmt.Sprintf("new notes in %s/ have to wait: %v", notesDir, err)
			it.AddProblem(boucle.Problem{Source: partName, Text: trouble})
			continue
		}
		l.Notes[path] = hashOf(notes[path])
	}
}

func (l *ledger) takeNote(it *boucle.Iteration, path, note string) error {
	question := Question{Text: text.Plain(secret.Redact(note, it.Secrets())), File: path, Task: it.Snapshot().Task}
	question.Text = text.Head(question.Text, maxQuestionSize)
	if slices.ContainsFunc(l.Questions, question.saysTheSame) {
		return nil // the model has used the tool as well, or the change is past the cut
	}
	l.Questions = slices.DeleteFunc(l.Questions, func(q Question) bool { return q.File == path })
	_, err := l.addQuestion(it, question)
	return err
}

// noteIsGone reports whether a question came from a note that is no longer there.
func noteIsGone(it *boucle.Iteration, file string) bool {
	if file == "" {
		return false
	}
	_, err := os.Lstat(filepath.Join(it.Dir, file))
	return errors.Is(err, fs.ErrNotExist)
}
