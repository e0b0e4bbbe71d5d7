package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/boucle-go/boucle/internal/git"
)

// RereadRefs is like [ReadRefs], but starts no process if no ref has changed since
// earlier was read. That is so after most model calls.
func RereadRefs(ctx context.Context, repo *git.Repo, earlier Refs) (Refs, error) {
	if earlier.Stamp == "" || earlier.Stamp != stampRefs(repo) {
		return ReadRefs(ctx, repo)
	}
	earlier.ReflogSize = ReflogSize(repo)
	return earlier, nil
}

// ReadRefsAhead starts [ReadRefs] beside the caller's other work. The function that it
// returns gives the refs as they are by then.
func ReadRefsAhead(ctx context.Context, repo *git.Repo) func() (Refs, error) {
	read := make(chan Refs, 1)
	go func() {
		refs, _ := ReadRefs(ctx, repo) // after an error they have no stamp, and are read again
		read <- refs
	}()
	return func() (Refs, error) { return RereadRefs(ctx, repo, <-read) }
}

// stampRefs sums up the files from which [Refs] is read. It returns "" for a repository
// that keeps its refs in a table.
func stampRefs(repo *git.Repo) string {
	inCommon := func(name string) string { return filepath.Join(repo.CommonDir, name) }
	if Look(inCommon("reftable")).Exists() {
		return ""
	}
	sum := sha256.New()
	// A ref can change twice within one tick of the clock, so its content counts.
	addContent := func(path string) {
		file, _ := Read(path)
		fmt.Fprintln(sum, path, file.Hash)
	}
	addContent(inCommon("HEAD"))
	for _, root := range []string{git.Branches, git.KeptRefs, stashRef, "logs/" + stashRef} {
		// A folder that is not there, or cannot be read, adds nothing.
		_ = filepath.WalkDir(inCommon(root), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				addContent(path)
			}
			return nil
		})
	}
	for _, gitDir := range linkedGitDirs(repo) {
		addContent(filepath.Join(gitDir, "HEAD"))
	}
	fmt.Fprintln(sum, Look(inCommon("packed-refs")).Stamp)
	return fmt.Sprintf("%x", sum.Sum(nil))
}
