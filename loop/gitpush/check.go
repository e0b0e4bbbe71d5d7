package gitpush

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
)

// verify runs the checks on a fresh checkout of commit.
func (s *session) verify(ctx context.Context, commit string) error {
	if len(s.Verify) == 0 {
		return nil
	}
	work, err := s.checkout(ctx, commit)
	if err != nil {
		return err
	}
	ctx, cancel := proc.WithTimeout(ctx, cmp.Or(s.VerifyTimeout, DefaultVerifyTimeout))
	defer cancel()
	dir := filepath.Join(work.Dir, s.repo.Prefix)
	for _, line := range s.Verify {
		output := &proc.Tail{Max: 3000}
		code, err := proc.Run(ctx, proc.Cmd{
			Args: proc.Wrap(s.Wrapper, dir, "sh", "-c", line), Dir: dir, Stdout: output, Stderr: output, Sweep: true,
			Env: append(proc.Env(), "BOUCLE_ITERATION="+s.it.ID),
		})
		if err == nil && code != 0 {
			err = &proc.ExitError{Code: code}
		}
		if err != nil {
			return &boucle.Failure{Reason: boucle.ReasonVerify, Err: fmt.Errorf(
				"the check %q failed (%w). The work stays committed here until it passes. The end of its output:\n%s", line, err, output)}
		}
	}
	return nil
}

// scan fails if a commit that the remote lacks adds a secret, even one that a
// later commit takes out again.
func (s *session) scan(ctx context.Context, tip string, remote ...string) error {
	// A scratch repository has no setting that could hide a change.
	bare, err := s.scratch("scan")
	if err != nil {
		return err
	}
	bare.Env = append(bare.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	args := []string{"log", "--reverse", "--cc", "-p", "-U0", "--text", "--no-renames", "--no-prefix", "--format=commit %H%n%w(0,1,1)%B", tip, "--not"}
	for _, commit := range remote {
		if commit != "" {
			args = append(args, commit)
		}
	}
	r := &patchReader{session: s, known: s.it.Secrets()}
	lines := &proc.Lines{Max: 128 << 20, Each: r.line}
	cmd := bare.Cmd(args...)
	cmd.Stdout = lines
	if err := git.Exec(ctx, cmd); err != nil {
		return err
	}
	lines.Flush()
	if r.flush(); r.kind == "" {
		return nil
	}
	return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf(
		"commit %.12s holds %s in %s, and a later commit cannot take that back. In %s, run git reset --soft %.12[1]s~ and take the secret out; "+
			"the next run commits the rest. If it is a test fixture, add the file to [security] allow_secrets", r.commit, r.kind, cmp.Or(r.file, "its message"), s.repo.Top)}
}

// A patchReader follows git log, and stops at the first secret.
type patchReader struct {
	*session
	known              []string
	commit, file, kind string
	inHeader           bool
	added              []byte
}

func (r *patchReader) line(line []byte, _ bool) {
	starts := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	if starts("commit ") || starts("diff ") {
		r.flush()
	}
	switch {
	case r.kind != "":
	case starts("commit "):
		r.commit, r.file, r.inHeader = string(line[len("commit "):]), "", false
	case starts("diff "):
		r.inHeader = true
	case starts("@@"):
		r.inHeader = false
	case r.inHeader && starts("+++ "):
		r.file = strings.TrimSuffix(string(line[len("+++ "):]), "\t")
		if name, err := strconv.Unquote(r.file); err == nil {
			r.file = name
		}
	case !r.inHeader && (starts("+") || starts(" ") && r.file == ""):
		r.added = append(append(r.added, line[1:]...), '\n')
		if len(r.added) > 8<<20 {
			tail := bytes.Clone(r.added[len(r.added)-16<<10:]) // a key may straddle the cut
			r.flush()
			r.added = tail
		}
	}
}

func (r *patchReader) flush() {
	if r.kind == "" {
		allowed := r.file != "" && paths.Match(r.AllowSecrets, strings.TrimPrefix(r.file, r.repo.Prefix))
		r.kind = secret.FindIn(r.file, string(r.added), r.known, allowed)
	}
	r.added = r.added[:0]
}
