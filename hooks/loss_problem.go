package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds that keep a loss's text, with its command, within what the log and
// an alert channel take.
const (
	maxNamedLosses = 8
	maxLostName    = 120
	maxInlineNames = 500
	// maxLostLists is how many lists of lost files are kept.
	maxLostLists = 100
)

// lossProblem names the files that change lost in dir, and how to restore them.
func lossProblem(it *boucle.Iteration, dir string, change boucle.Change, lost []loss) (boucle.Problem, error) {
	selection, err := selectLost(it, change, lost)
	if err != nil {
		return boucle.Problem{}, err
	}
	var named []string
	for _, l := range lost[:min(len(lost), maxNamedLosses)] {
		named = append(named, l.String())
	}
	if more := len(lost) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return boucle.Problem{
		Source:      lossSource,
		NeedsPerson: true,
		Key:         change.Commit,
		Text: fmt.Sprintf("iteration %s lost memory or goals: %s. Commit %.12s has them as they were. "+
			"Unless that was meant, restore them with `git -C %s --literal-pathspecs restore --source=%s %s`",
			it.ID, strings.Join(named, ", "), change.Base, text.ShellWord(dir), change.Base, selection),
	}, nil
}

// String says what became of the file.
func (l loss) String() string {
	name := text.Line(l.path, maxLostName)
	if l.after == "" {
		return name + " was deleted"
	}
	return fmt.Sprintf("%s was cut from %d to %d bytes", name, l.sizeBefore, l.sizeAfter)
}

// selectLost returns the arguments that name the lost files to git. Names that
// would not survive in a message, or too many, go in a file in the state folder.
func selectLost(it *boucle.Iteration, change boucle.Change, lost []loss) (string, error) {
	var inline, list strings.Builder
	for _, l := range lost {
		inline.WriteString(" " + text.ShellWord(l.path))
		list.WriteString(l.path + "\x00")
	}
	names := inline.String()
	isUnsafe := func(r rune) bool { return !unicode.IsPrint(r) || r == '`' }
	if len(names) <= maxInlineNames && utf8.ValidString(names) && !strings.ContainsFunc(names, isUnsafe) {
		return "--" + names, nil
	}

	lists := filepath.Join(it.State.Dir(), layout.LostDir)
	if err := os.MkdirAll(lists, 0o700); err != nil {
		return "", err
	}
	older, _ := os.ReadDir(lists) // pruning can wait for the next loss
	for _, file := range older[:max(0, len(older)+1-maxLostLists)] {
		_ = os.Remove(filepath.Join(lists, file.Name()))
	}
	file := filepath.Join(lists, fmt.Sprintf("%s-%.12s", it.ID, change.Commit))
	if err := atomicfile.WriteFile(file, []byte(list.String()), atomicfile.Options{Mode: 0o600}); err != nil {
		return "", err
	}
	return "--pathspec-file-nul --pathspec-from-file=" + text.ShellWord(file), nil
}
