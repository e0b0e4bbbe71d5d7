package commitscan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/secret"
)

// A source is content that may hold secrets. What counts as one also depends on
// the file's name, and on whether it may hold fixtures. A message has no file.
type source struct {
	object  string
	file    string
	allowed bool
}

// A scanner reads one repository for one check. It reads each source only once,
// and asks what the remote has only when it has found something.
type scanner struct {
	Options
	// repo is a scratch repository, which has no setting that could hide a change.
	repo *git.Repo
	// checkout is the real repository.
	checkout *git.Repo
	// tempDir is the folder that close removes, or "".
	tempDir string
	// recalled holds the credentials that earlier checks found, with the names
	// of the variables that they came from. They are also among Known.
	recalled map[string][]string

	summaries map[source]summary
	// remote lists what the remote has. It is nil until that is needed.
	remote []source
}

func newScanner(ctx context.Context, repo *git.Repo, opts Options) (*scanner, error) {
	recalled, err := recall(ctx, repo, opts.State)
	if err != nil {
		return nil, err
	}
	s := &scanner{Options: opts, checkout: repo, recalled: recalled, summaries: map[source]summary{}}
	s.Known = withRecalled(opts.Known, recalled)
	if s.ScratchDir == "" {
		s.tempDir, err = os.MkdirTemp("", "boucle-scan")
		if err != nil {
			return nil, err
		}
		s.ScratchDir = s.tempDir + "/repo"
	}
	s.repo, err = repo.Scratch(s.ScratchDir)
	if err != nil {
		s.close()
		return nil, err
	}
	s.repo.Env = append(s.repo.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	return s, nil
}

func (s *scanner) close() {
	if s.tempDir != "" {
		_ = os.RemoveAll(s.tempDir) // what is left there holds nothing of the repository's content
	}
}

// outgoing returns the commits that are to be checked, each after its parents.
func (s *scanner) outgoing(ctx context.Context) ([]commit, error) {
	revisions := git.Range(s.Tip, slices.Concat(s.Published, s.Except))
	return logCommits(ctx, s.repo, revisions, "--reverse", "--topo-order")
}

// findAll returns the leaks in the commits, and remembers the credentials among them.
func (s *scanner) findAll(ctx context.Context, commits []commit) ([]Leak, error) {
	if err := s.readCommits(ctx, commits); err != nil {
		return nil, err
	}
	var leaks []Leak
	for _, c := range commits {
		found, err := s.review(ctx, c)
		if err != nil {
			return nil, err
		}
		leaks = append(leaks, found...)
	}
	if len(leaks) == 0 {
		return nil, nil
	}
	// The leaks are what has to be reported. The loop reports a state folder that cannot be written.
	_ = s.remember(commits, leaks)
	return leaks, nil
}

// readCommits reads the messages and the new files of all the commits at once.
func (s *scanner) readCommits(ctx context.Context, commits []commit) error {
	var sources []source
	for _, c := range commits {
		sources = append(sources, source{object: c.id})
		for _, ch := range c.changes {
			if ch.after.hasContent() {
				sources = append(sources, s.sourceAfter(ch))
			}
		}
	}
	missing, err := s.read(ctx, sources)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s cannot be checked for secrets, since git lacks its object %s: run git fsck",
			cmp.Or(missing[0].file, "a commit"), missing[0].object)
	}
	return nil
}

func (s *scanner) sourceAfter(ch change) source {
	return source{object: ch.after.object, file: ch.file, allowed: s.Allowed(ch.file)}
}

// read summarizes those sources that have not been read yet. It returns
// those that the repository lacks, as a partial clone does, and takes them for empty.
func (s *scanner) read(ctx context.Context, sources []source) ([]source, error) {
	var unread []source
	for _, src := range sources {
		if _, isRead := s.summaries[src]; !isRead {
			s.summaries[src] = summary{}
			unread = append(unread, src)
		}
	}
	found := map[source]bool{}
	err := readObjects(ctx, s.repo, objectsOf(unread), func(i int, content io.Reader) error {
		src := unread[i]
		sum, err := summarize(content, src.file, s.Known, src.allowed)
		s.summaries[src] = sum
		found[src] = true
		return err
	})
	return slices.DeleteFunc(unread, func(src source) bool { return found[src] }), err
}

// holds reports whether a source that has been read holds the secret.
func (s *scanner) holds(src source, wanted secret.Hit) bool {
	return slices.ContainsFunc(s.summaries[src].hits, func(h hit) bool { return h.Hit == wanted })
}

func objectsOf(sources []source) []string {
	var objects []string
	for _, src := range sources {
		objects = append(objects, src.object)
	}
	return objects
}
