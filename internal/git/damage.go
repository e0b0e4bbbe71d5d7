package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

// SuspectFile is a file in CommonDir which says that the repository may be
// damaged. Package gitrepair then examines all of it, and removes the file.
const SuspectFile = "boucle-suspect"

// damageWords matches what git says when it meets a damaged file of its own.
var damageWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(error|fatal|warning): .*(` + strings.Join([]string{
		`object file .* is empty`,
		`corrupt|unable to unpack [0-9a-f]+ header`,
		`broken ref|reference broken|invalid sha1 pointer|does not point to a valid object`,
		`index file|index uses .* extension|unknown index entry|bad signature`,
		`packed-refs|packfile `,
		`bad object (HEAD|refs/)|bad tree object|invalid object [0-7]{6}|missing (blob|tree) object`,
		`(unable to|[Cc]ould not) (read|parse) (tree |commit )?\(?([0-9a-f]{40}|HEAD)`,
	}, "|") + `)`)
})

// noteDamage marks the repository of c as suspect if git has complained of
// damage. Every command passes through here, so no caller has to know the signs.
func noteDamage(ctx context.Context, c proc.Cmd, stderr string) {
	if stderr == "" || !damageWords().MatchString(stderr) {
		return
	}
	if it := boucle.FromContext(ctx); it != nil && it.DryRun {
		return // a check changes nothing
	}
	for _, variable := range c.Env {
		// The objects of a scratch repository are those of the real one.
		if objects, ok := strings.CutPrefix(variable, "GIT_OBJECT_DIRECTORY="); ok {
			_ = Suspect(filepath.Dir(objects)) // git's own error is the one to report
			return
		}
	}
	if repo, err := Locate(c.Dir); err == nil {
		_ = Suspect(repo.CommonDir) // likewise
	}
}

// Suspect creates the [SuspectFile] in commonDir.
func Suspect(commonDir string) error {
	return os.WriteFile(filepath.Join(commonDir, SuspectFile), nil, 0o644)
}
