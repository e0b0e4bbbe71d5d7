package toolbox

import (
	"context"
	"regexp/syntax"
	"slices"

	"github.com/boucle-go/boucle/internal/git"
)

// candidates returns the sorted names of the files below target in which a line may match pattern.
// Git finds them, since it searches files several times as fast as Go does.
// If target is a file, the one name is "".
func candidates(ctx context.Context, target place, pattern string) ([]string, error) {
	info, err := target.root.Stat(target.name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		_, err := readText(target.root, target.name)
		return []string{""}, err
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	repo, ignores, err := gitIn(ctx, target)
	if err != nil {
		return nil, err
	}

	args := []string{"grep", "--no-index", "--no-full-name", "--no-color", "-l", "-z", "--text"}
	args = append(args, "-E", "-e", widen(parsed))
	if ignores {
		args = append(args, "--exclude-standard")
	}
	if foldsCase(parsed) {
		args = append(args, "-i")
	}
	names, err := repo.Names(ctx, args...)
	const foundNothing = 1
	if err != nil && git.ExitCode(err) != foundNothing {
		return nil, err
	}
	if ignores {
		// The search has passed over files that are tracked although .gitignore names them.
		tracked, err := repo.Names(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		names = append(names, tracked...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
