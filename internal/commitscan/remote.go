package commitscan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/secret"
)

const (
	// maxRemoteCommits is how far back a remote's history is searched.
	maxRemoteCommits = 1000
	// sourcesAtOnce is how many of a remote's files are read before the search may end.
	sourcesAtOnce = 2000
)

// remoteHolds reports whether the remote has the secret.
func (s *scanner) remoteHolds(ctx context.Context, wanted secret.Hit) (bool, error) {
	sources, err := s.remoteSources(ctx)
	if err != nil {
		return false, err
	}
	if wanted.Kind == secret.KindEnvFile {
		sources = slices.DeleteFunc(slices.Clone(sources), func(src source) bool { return !secret.IsEnvFile(src.file) })
	}
	for some := range slices.Chunk(sources, sourcesAtOnce) {
		if _, err := s.read(ctx, some); err != nil {
			return false, err
		}
		if slices.ContainsFunc(some, func(src source) bool { return s.holds(src, wanted) }) {
			return true, nil
		}
	}
	return false, nil
}

// remoteSources lists the files of the published commits that Tip builds on, and
// then the files and messages of the latest published commits.
func (s *scanner) remoteSources(ctx context.Context) ([]source, error) {
	if s.remote != nil {
		return s.remote, nil
	}
	bases, err := Bases(ctx, s.repo, s.Tip, s.Published)
	if err != nil {
		return nil, err
	}
	sources := []source{}
	seen := map[source]bool{}
	add := func(file string, v version) {
		src := source{object: v.object, file: file}
		if v.hasContent() && !seen[src] {
			seen[src] = true
			sources = append(sources, src)
		}
	}
	for _, base := range bases {
		files, err := listTree(ctx, s.repo, base)
		if err != nil {
			return nil, err
		}
		for file, v := range files {
			add(file, v)
		}
	}
	// The branch's own history is read apart, so that busy branches cannot crowd it out.
	for _, tips := range [][]string{bases, s.Published} {
		commits, err := s.latestCommits(ctx, tips)
		if err != nil {
			return nil, err
		}
		for _, c := range commits {
			add("", version{object: c.id})
			for _, ch := range c.changes {
				add(ch.file, ch.after)
			}
		}
	}
	s.remote = sources
	return sources, nil
}

func (s *scanner) latestCommits(ctx context.Context, tips []string) ([]commit, error) {
	tips = slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return tip == "" })
	if len(tips) == 0 {
		return nil, nil
	}
	return logCommits(ctx, s.repo, strings.Join(tips, "\n")+"\n", "--max-count="+strconv.Itoa(maxRemoteCommits))
}
