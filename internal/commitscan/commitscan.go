// Package commitscan looks for secrets in commits that are about to leave a
// repository. It reads each commit's own change and message, so it also finds
// a secret that a later commit takes out again.
package commitscan

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/proc"
)

// maxLine is the longest line of a patch that is read in full.
const maxLine = 128 << 20

// Options say which commits to read, and what counts as a secret.
type Options struct {
	// Tip is the newest commit to read.
	Tip string
	// Except lists commits that are left out, with their ancestors. An empty
	// one is ignored.
	Except []string
	// Known holds the agent's own credentials.
	Known []string
	// Allowed reports whether a file, given relative to the top of the
	// repository, may hold what looks like a secret. It is required.
	Allowed func(file string) bool
	// ScratchDir is a folder for Find to overwrite, and for the caller to remove.
	ScratchDir string
}

// A Leak says where a commit holds a secret. It does not hold the secret, and
// may be kept in the state folder.
type Leak struct {
	Commit string `json:"commit"`
	// File is relative to the top of the repository, or "" for the commit's message.
	File string `json:"file"`
	// Kind describes the secret, such as "a GitHub token".
	Kind string `json:"kind"`
	// Known says that the secret is one of [Options.Known].
	Known bool `json:"known"`
}

// Find returns the oldest leak, or nil if there is none. The repository has to
// come from [git.Open].
func Find(ctx context.Context, repo *git.Repo, opts Options) (*Leak, error) {
	// A scratch repository has no setting that could hide a change.
	scratch, err := repo.Scratch(opts.ScratchDir)
	if err != nil {
		return nil, err
	}
	scratch.Env = append(scratch.Env, "GIT_CONFIG_GLOBAL=/dev/null")

	reader := &patchReader{known: opts.Known, allowed: opts.Allowed}
	lines := &proc.Lines{Max: maxLine, Each: reader.readLine}
	cmd := scratch.Cmd("log", "--reverse", "--cc", "-p", "-U0", "--text", "--no-renames", "--no-prefix",
		"--format="+logFormat, "--stdin")
	cmd.Stdin = strings.NewReader(git.Range(opts.Tip, opts.Except))
	cmd.Stdout = lines
	if err := git.Exec(ctx, cmd); err != nil {
		return nil, err
	}
	lines.Flush()
	reader.checkAdded()
	return reader.leak, nil
}

// Failure returns the error that tells a person how to fix the leak in the
// repository at top. AllowSetting names the list of files that may hold fixtures.
func (l *Leak) Failure(top, allowSetting string) error {
	err := fmt.Errorf("commit %.12s holds %s in %s, and a later commit cannot take that back. "+
		"In %s, run git reset --soft %.12s~ and take the secret out; the next run commits the rest. "+
		"If it is a test fixture, add the file to %s",
		l.Commit, l.Kind, cmp.Or(l.File, "its message"), top, l.Commit, allowSetting)
	return &boucle.Failure{NeedsPerson: true, Err: err}
}
