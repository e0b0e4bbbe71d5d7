package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Secrets leaves out of each commit the .env files, and any file whose new
// lines hold one of [boucle.Iteration.Secrets], a private key or a well-known
// form of token. The file stays as it is, and is named in a problem.
//
// It does not find a secret that has been split up, packed or encrypted.
type Secrets struct {
	// Allow holds patterns such as "testdata/**" for files that may hold what
	// looks like a secret. The agent's own credentials are never allowed.
	Allow []string
}

// Handle implements [boucle.Hook].
func (s Secrets) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) (errs error) {
	if stage != boucle.StagePreCommit {
		return nil
	}
	tree := it.Pending.Tree
	it.Pending.Paths = slices.DeleteFunc(it.Pending.Paths, func(p string) bool {
		kind, err := s.find(ctx, tree.Dir, p, it.Secrets())
		if errs = errors.Join(errs, err); kind != "" {
			it.AddProblem(boucle.Problem{Source: "secrets", NeedsPerson: true, Key: tree.Name + "/" + p, Text: fmt.Sprintf(
				"%s in %s was left out of the commit: it holds %s. Take that out, list the file in .gitignore or, for a test fixture, in [security] allow_secrets", p, tree.Name, kind)})
		}
		return kind != ""
	})
	return errs
}

func (s Secrets) find(ctx context.Context, dir, p string, known []string) (kind string, err error) {
	if info, err := os.Lstat(filepath.Join(dir, p)); err != nil || !info.Mode().IsRegular() {
		return "", nil // a removal or a link
	}
	f, err := os.Open(filepath.Join(dir, p))
	if err != nil {
		return "", err
	}
	defer f.Close()
	const size, overlap = 4 << 20, 16 << 10
	allowed := paths.Match(s.Allow, p)
	for at := int64(0); ; at += size - overlap {
		data, err := io.ReadAll(io.NewSectionReader(f, at, size))
		chunk := textfile.Decode(data)
		if secret.FindIn(p, chunk, known, allowed) != "" {
			old, _ := (&git.Repo{Dir: dir}).Run(ctx, "cat-file", "blob", "HEAD:./"+p) // a new file has none
			had := map[string]bool{}
			for line := range strings.SplitSeq(textfile.Decode([]byte(old)), "\n") {
				had[line] = !strings.HasPrefix(line, "-----") // a new key has the old one's first line
			}
			added := slices.DeleteFunc(strings.Split(chunk, "\n"), func(line string) bool { return had[line] })
			kind = secret.FindIn(p, strings.Join(added, "\n"), known, allowed)
		}
		if kind != "" || err != nil || len(data) < size {
			return kind, err
		}
	}
}
