package contextsrc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// maxWithheld is the count of files past which the oldest is removed.
	maxWithheld = 200
	// withheldSuffix follows the id in the name of a withheld text's file. The
	// temporary file of a write has another.
	withheldSuffix = ".txt"
)

// A Withheld is a text that a [Screen] kept from the model.
type Withheld struct {
	// ID is a hash of the text.
	ID string `json:"id"`
	// Text is the section's title and text.
	Text string `json:"text"`
}

// Withheld returns the texts that wait for review. A file that cannot be read
// hides no other: it is listed without its text, and the error names it.
func (s Screen) Withheld() ([]Withheld, error) {
	files, err := os.ReadDir(s.StateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	errs := []error{err} // ReadDir returns what it could list beside its error

	var texts []Withheld
	for _, file := range files {
		id, isText := strings.CutSuffix(file.Name(), withheldSuffix)
		if !isText {
			continue
		}
		content, err := textfile.Read(s.withheldPath(id))
		if err != nil {
			errs = append(errs, err)
		}
		texts = append(texts, Withheld{ID: id, Text: content})
	}
	return texts, errors.Join(errs...)
}

// Allow lets w through from now on. It refuses if the kept text is damaged, since
// the person has then not read what would be let through.
func (s Screen) Allow(state *boucle.State, w Withheld) error {
	path := s.withheldPath(filepath.Base(w.ID))
	if kept, err := os.ReadFile(path); err == nil && textID(strings.TrimSuffix(string(kept), "\n")) != w.ID {
		return fmt.Errorf("%s is damaged: read it again after a run has withheld the text anew", path)
	}
	allowed := verdict{Safe: true, ByPerson: true, Time: time.Now().UTC()}
	if err := saveVerdict(state, w.ID, allowed); err != nil {
		return err
	}
	return os.Remove(path)
}

// Dismiss keeps w from the model from now on, without a further word to a person.
func (s Screen) Dismiss(state *boucle.State, w Withheld) error {
	if err := saveVerdict(state, w.ID, verdict{Dismissed: true, Time: time.Now().UTC()}); err != nil {
		return err
	}
	return os.Remove(s.withheldPath(filepath.Base(w.ID)))
}

// textID returns the id of a text.
func textID(content string) string {
	hash := sha256.Sum256([]byte(content))
	return fmt.Sprintf("%x", hash[:idBytes])
}

func (s Screen) withheldPath(id string) string {
	return filepath.Join(s.StateDir, id+withheldSuffix)
}

func (s Screen) hasWithheld(id string) bool {
	_, err := os.Stat(s.withheldPath(id))
	return err == nil
}

// saveWithheld keeps a text for review. The write is atomic, so that a person
// never allows a text of which a crash has left only the start.
func (s Screen) saveWithheld(id, content string) error {
	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return err
	}
	s.makeRoom()
	// Several Screens share the folder without a lock, so the temporary file
	// cannot have a fixed name.
	return atomicfile.WriteFile(s.withheldPath(id), []byte(content+"\n"), atomicfile.Options{Mode: 0o600})
}

// makeRoom removes the oldest file if the folder is full. A temporary file that
// a crash has left goes in its turn. Errors are ignored, since a folder that
// stays too full is no reason to lose a new text.
func (s Screen) makeRoom() {
	files, _ := os.ReadDir(s.StateDir)
	if len(files) <= maxWithheld {
		return
	}
	oldest := slices.MinFunc(files, func(a, b fs.DirEntry) int { return modTime(a).Compare(modTime(b)) })
	_ = os.Remove(filepath.Join(s.StateDir, oldest.Name()))
}

// modTime returns zero for a file that has gone.
func modTime(file fs.DirEntry) time.Time {
	info, err := file.Info()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
