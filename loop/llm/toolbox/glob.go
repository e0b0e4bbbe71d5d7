package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/boucle-go/boucle/internal/paths"
)

const (
	globHelp = `List the files whose paths match a pattern, such as "**/*.go" or "docs/*.{md,txt}". ` +
		"A folder that git ignores, or that is a repository of its own, is listed only if you name it."
	// defaultListLimit is how many files or lines a search shows at once.
	defaultListLimit = 200
)

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"the folder to search"`
	Offset  int    `json:"offset,omitempty" minimum:"0" jsonschema:"how many files to skip"`
}

func (s *session) glob(ctx context.Context, args globArgs) (string, error) {
	if err := checkGlob(args.Pattern); err != nil {
		return "", err
	}
	base, pattern := doublestar.SplitPattern(args.Pattern)
	written := paths.In(args.Path, base)
	folder, err := s.trees.find(written)
	if err != nil {
		return "", err
	}
	defer folder.root.Close()
	if info, err := folder.root.Stat(folder.name); err != nil || !info.IsDir() {
		return fmt.Sprintf("No files found: there is no folder %s.", written), nil
	}
	names, err := listFiles(ctx, folder)
	if err != nil {
		return "", err
	}
	matches := func(yield func(string) bool) {
		for _, name := range names {
			if !doublestar.MatchUnvalidated(pattern, name) {
				continue
			}
			if _, err := folder.root.Lstat(filepath.Join(folder.name, name)); err != nil {
				continue
			}
			if !yield(s.trees.show(filepath.Join(folder.path, name))) {
				return
			}
		}
	}
	wanted := page{skip: args.Offset, limit: defaultListLimit, maxBytes: s.box.MaxResultBytes}
	return cmp.Or(wanted.of(matches), `No files found. To search the folders below too, start with "**/".`), nil
}

func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`%q is no valid pattern: close its brackets, or put "\" before them`, pattern)
	}
	return nil
}
