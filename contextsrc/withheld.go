package contextsrc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

const maxWithheld = 200

// A Withheld is a text that a [Screen] kept from the model.
type Withheld struct {
	// ID is a hash of the text.
	ID string `json:"id"`
	// Text is the section's title and text.
	Text string `json:"text"`
}

// Withheld returns the texts that wait for review.
func (s Screen) Withheld() (pieces []Withheld, err error) {
	files, err := os.ReadDir(s.StateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, f := range files {
		source, readErr := textfile.Read(filepath.Join(s.StateDir, f.Name()))
		pieces, err = append(pieces, Withheld{ID: strings.TrimSuffix(f.Name(), ".txt"), Text: source}), errors.Join(err, readErr)
	}
	return pieces, err
}

// Allow lets w through from now on.
func (s Screen) Allow(state *boucle.State, w Withheld) error {
	if err := saveVerdict(state, w.ID, verdict{Safe: true, Person: true}); err != nil {
		return err
	}
	return os.Remove(filepath.Join(s.StateDir, filepath.Base(w.ID)+".txt"))
}

func (s Screen) holds(id string) bool {
	_, err := os.Stat(filepath.Join(s.StateDir, id+".txt"))
	return err == nil
}

func (s Screen) keep(id, piece string) error {
	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return err
	}
	files, _ := os.ReadDir(s.StateDir)
	if len(files) > maxWithheld {
		age := func(f os.DirEntry) (t time.Time) {
			if info, err := f.Info(); err == nil {
				t = info.ModTime()
			}
			return t
		}
		_ = os.Remove(filepath.Join(s.StateDir, slices.MinFunc(files, func(a, b os.DirEntry) int { return age(a).Compare(age(b)) }).Name()))
	}
	return os.WriteFile(filepath.Join(s.StateDir, id+".txt"), []byte(piece+"\n"), 0o600)
}
