// Package commitscan keeps secrets, large files and conflict markers from leaving
// a repository.
//
// One rule serves the check before a commit ([Pending]), the check before a push
// ([Find]) and the rebuilding of commits that failed it ([Scrub]). A file may
// not hold a secret that is new. A secret is not new if the file held it before,
// if the same change takes it out of another file, or if a remote has it.
//
// The checks differ only in what they know of remotes. Before a commit, just the
// pushed part of the branch's own history counts, and a push counts that too. So
// what may be committed may also be pushed. [Pending] looks for secrets alone,
// since the loop itself leaves the rest out of its commits.
package commitscan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/conflict"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/secret"
)

// maxNamed is how many leaks a failure names.
const maxNamed = 5

// Options say which commits to read, and what counts as a leak.
type Options struct {
	// Tip is the newest commit to read.
	Tip string
	// Published lists commits that the remote has. They are left out with their
	// ancestors, and what they hold is not new. An empty one is ignored.
	Published []string
	// Except lists further commits that are left out, with their ancestors.
	Except []string
	// Known holds the agent's own credentials.
	Known []string
	// State, unless it is nil, remembers where a known credential was found, for
	// the runs that are not told of it.
	State *boucle.State
	// Allowed reports whether a file, given relative to the top of the
	// repository, may hold what looks like a secret. It is required.
	Allowed func(file string) bool
	// MaxFileBytes is the size of the largest file that passes. Zero means no limit.
	MaxFileBytes int64
	// ScratchDir is a folder to overwrite, and for the caller to remove. The
	// default is a temporary one.
	ScratchDir string
}

// A Leak says where a secret, a large file or a conflict is. It does not hold the
// secret.
type Leak struct {
	Commit string
	// File is relative to the top of the repository, or "" for the commit's message.
	File string
	// Kind describes what was found, such as "a GitHub token".
	Kind string
	// Known says that the secret is one of the agent's credentials.
	Known bool
	// Variables names the environment variables that a known secret came from.
	Variables []string
	// OldNames lists the removed files that were renamed to File.
	OldNames []string

	// large says that the file is over the limit.
	large bool
}

func (l Leak) String() string { return l.Kind + " in " + cmp.Or(l.File, "its message") }

// mayBeFixture reports whether listing the file among the allowed ones lets it pass.
func (l Leak) mayBeFixture() bool {
	return l.File != "" && !l.Known && !l.large && l.Kind != kindMarkers
}

// Find returns the leaks in the commits, the oldest first. It reads each commit's
// own change and message, so it also finds what a later commit takes out again.
// The repository has to come from [git.Open].
func Find(ctx context.Context, repo *git.Repo, opts Options) ([]Leak, error) {
	s, err := newScanner(ctx, repo, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()
	commits, err := s.outgoing(ctx)
	if err != nil {
		return nil, err
	}
	return s.findAll(ctx, commits)
}

// Advice holds the operator's words for the ways out of a refused push.
type Advice struct {
	Wording boucle.Wording
	// Scrub is the command that rebuilds the commits.
	Scrub string
	// AllowSetting is the field that lists the files which may hold fixtures.
	AllowSetting string
	// SizeSetting is the field that limits the size of a file.
	SizeSetting string
}

// Failure returns the error that tells a person how to get rid of the leaks.
func Failure(leaks []Leak, advice Advice) error {
	var places, variables []string
	for _, leak := range leaks[:min(len(leaks), maxNamed)] {
		places = append(places, fmt.Sprintf("commit %.12s holds %s", leak.Commit, leak))
	}
	if len(leaks) > maxNamed {
		places = append(places, fmt.Sprintf("there are %d more", len(leaks)-maxNamed))
	}
	message := fmt.Sprintf("%s, and a later commit cannot take that back. "+
		"Run %s to rebuild the unpushed commits without it; the files on disk stay as they are",
		strings.Join(places, "; "), advice.Scrub)

	if slices.ContainsFunc(leaks, Leak.mayBeFixture) {
		message += ". If it is a test fixture, add the file to " + advice.Wording.Setting(advice.AllowSetting)
	}
	if slices.ContainsFunc(leaks, func(l Leak) bool { return l.large }) {
		message += ". If the remote takes larger files, raise " + advice.Wording.Setting(advice.SizeSetting)
	}
	if slices.ContainsFunc(leaks, func(l Leak) bool { return l.Kind == kindMarkers }) {
		message += ". If the markers are an example, " + conflict.Exemption
	}
	for _, leak := range leaks {
		variables = append(variables, leak.Variables...)
	}
	slices.Sort(variables)
	origin := secret.Origin(slices.Compact(variables), advice.Wording)
	return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("%s%s", message, origin)}
}
