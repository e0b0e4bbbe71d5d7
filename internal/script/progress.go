package script

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// progressVar names the file in which a script says what it has achieved, a line each.
	progressVar = "BOUCLE_PROGRESS_FILE"
	// maxProgressLines is how many of those lines are kept.
	maxProgressLines = 20
)

// newProgressFile returns a path that nobody can guess. Few scripts write there, so
// the file is not created.
func newProgressFile() string { return filepath.Join(os.TempDir(), "boucle-progress-"+rand.Text()) }

// takeProgress moves the lines of a script's progress file to the iteration.
func takeProgress(it *boucle.Iteration, file string) {
	content, _ := textfile.Read(file) // usually there is none
	_ = os.Remove(file)
	taken := 0
	for line := range strings.Lines(content) {
		if what := strings.TrimSpace(line); what != "" && taken < maxProgressLines {
			it.AddProgress(what)
			taken++
		}
	}
}
