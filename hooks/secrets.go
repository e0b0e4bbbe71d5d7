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
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/textfile"
)

// A file is read in chunks, so that none is too large to check. The chunks
// overlap, since a key may straddle a cut.
const (
	chunkSize    = 4 << 20
	chunkOverlap = 16 << 10
)

// Secrets leaves out of each commit the .env files, and any file whose new
// lines hold one of [boucle.Iteration.Secrets], a private key or a well-known
// form of token. The file stays as it is, and is named in a problem. A commit
// that the model made itself is caught before the push: see [Secrets.CheckPush].
//
// It does not find a secret that has been split up, packed or encrypted.
type Secrets struct {
	// Allow holds patterns such as "testdata/**" for files that may hold what
	// looks like a secret. The agent's own credentials are never allowed.
	Allow []string
}

var _ boucle.PushChecker = Secrets{}

// Handle implements [boucle.Hook].
func (s Secrets) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	return s.guard().handle(ctx, stage, it)
}

// CheckPush implements [boucle.PushChecker]. It refuses the push while a commit
// that leads to the HEAD of any work tree adds a secret, even if a later commit
// takes it out. It goes on refusing until a person has rewritten that commit.
//
// It leaves out the commits that are on a remote-tracking ref, and those that
// have passed before. In a repository with no such ref, it also leaves out the
// history from before the first iteration that Secrets took part in.
//
// A pusher that makes this check itself, as gitpush.Pusher does, is let through
// at no cost. It says so with the method ChecksSecrets(boucle.Pusher) bool,
// which is given p and returns true.
func (s Secrets) CheckPush(ctx context.Context, it *boucle.Iteration, p boucle.Pusher) error {
	return s.guard().checkPush(ctx, it, p)
}

func (s Secrets) guard() secretGuard {
	return secretGuard{allow: s.Allow, allowSetting: setting.AllowSecrets}
}

// A secretGuard does the work of [Secrets], also as a part of [Guards].
type secretGuard struct {
	allow []string
	// allowSetting is the field that allow came from, for messages.
	allowSetting string
}

func (g secretGuard) handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch {
	case stage == boucle.StageStart && !it.DryRun && it.State != nil: // a hand-made iteration may have none
		return markNewTrees(ctx, it)
	case stage == boucle.StagePreCommit:
		return g.filterCommit(ctx, it)
	}
	return nil
}

// filterCommit takes the files that hold a secret out of the pending commit.
func (g secretGuard) filterCommit(ctx context.Context, it *boucle.Iteration) error {
	tree := it.Pending.Tree
	// A file that cannot be read does not keep the others from being reported.
	var errs []error
	var clean []string
	for _, path := range it.Pending.Paths {
		kind, err := g.findInFile(ctx, tree.Dir, path, it.Secrets())
		if err != nil {
			errs = append(errs, err)
		}
		if kind == "" {
			clean = append(clean, path)
			continue
		}
		it.AddProblem(boucle.Problem{
			Source:      "secrets",
			NeedsPerson: true,
			Key:         tree.Name + "/" + path,
			Text: fmt.Sprintf("%s in %s was left out of the commit: it holds %s. "+
				"Take that out, list the file in .gitignore or, for a test fixture, in %s",
				path, tree.Name, kind, it.Wording.Setting(g.allowSetting)),
		})
	}
	it.Pending.Paths = clean
	return errors.Join(errs...)
}

// findInFile says what kind of secret the file's new lines hold, or "" if none.
// It may find one in the part that it read before an error.
func (g secretGuard) findInFile(ctx context.Context, dir, path string, known []string) (string, error) {
	file := filepath.Join(dir, path)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return "", nil // a removal or a link
	}
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()

	allowed := paths.Match(g.allow, path)
	for offset := int64(0); ; offset += chunkSize - chunkOverlap {
		data, readErr := io.ReadAll(io.NewSectionReader(f, offset, chunkSize))
		chunk := textfile.Decode(data)
		// Git is asked which lines are new only for the rare chunk that holds a secret.
		if secret.FindIn(path, chunk, known, allowed) != "" {
			if kind := secret.FindIn(path, newLines(ctx, dir, path, chunk), known, allowed); kind != "" {
				return kind, readErr
			}
		}
		if readErr != nil {
			return "", readErr
		}
		if len(data) < chunkSize {
			return "", nil
		}
	}
}

// newLines returns the lines of chunk that the file does not have at HEAD.
func newLines(ctx context.Context, dir, path, chunk string) string {
	repo := &git.Repo{Dir: dir}
	old, _ := repo.Run(ctx, "cat-file", "blob", "HEAD:./"+path) // a new file has no old lines
	isOld := map[string]bool{}
	for line := range strings.SplitSeq(textfile.Decode([]byte(old)), "\n") {
		// A new private key has the same first line as the one that it replaces.
		if !strings.HasPrefix(line, "-----") {
			isOld[line] = true
		}
	}
	lines := slices.DeleteFunc(strings.Split(chunk, "\n"), func(line string) bool { return isOld[line] })
	return strings.Join(lines, "\n")
}
