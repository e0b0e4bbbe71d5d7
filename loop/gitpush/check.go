package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/setting"
)

// maxCheckOutput is how much of the end of a failed check's output is reported.
const maxCheckOutput = 3000

// verify runs the checks on a fresh checkout of commit.
func (s *session) verify(ctx context.Context, commit string) error {
	if len(s.Verify) == 0 {
		return nil
	}
	checkout, err := s.checkout(ctx, commit)
	if err != nil {
		return err
	}
	ctx, cancel := proc.WithTimeout(ctx, cmp.Or(s.VerifyTimeout, DefaultVerifyTimeout))
	defer cancel()
	dir := filepath.Join(checkout.Dir, s.repo.Prefix)
	for _, line := range s.Verify {
		output := &proc.Tail{Max: maxCheckOutput}
		if err := s.runCheck(ctx, dir, line, output); err != nil {
			return &boucle.Failure{
				Reason: boucle.ReasonVerify,
				Err: fmt.Errorf("the check %q failed (%w). The work stays committed here until it passes. "+
					"The end of its output:\n%s", line, err, output),
			}
		}
	}
	return nil
}

// runCheck runs one shell line in dir, with no secrets in its environment.
func (s *session) runCheck(ctx context.Context, dir, line string, output io.Writer) error {
	code, err := proc.Run(ctx, proc.Cmd{
		Args:   proc.Wrap(s.Wrapper, dir, "sh", "-c", line),
		Dir:    dir,
		Env:    append(proc.Env(), "BOUCLE_ITERATION="+s.it.ID),
		Stdout: output,
		Stderr: output,
		Sweep:  true,
	})
	if err != nil {
		return err
	}
	if code != 0 {
		return &proc.ExitError{Code: code}
	}
	return nil
}

// ChecksSecrets reports whether pusher is a Pusher, which looks for secrets in
// exactly the commits that its remote lacks. [hooks.Secrets] asks, and then
// spares itself the same check. The answer is false for a type that only embeds
// a Pusher, since its own Push may send the commits elsewhere.
//
// [hooks.Secrets]: https://pkg.go.dev/github.com/boucle-go/boucle/hooks#Secrets
func (Pusher) ChecksSecrets(pusher boucle.Pusher) bool {
	switch pusher.(type) {
	case Pusher, *Pusher:
		return true
	}
	return false
}

// checkForSecrets fails if a commit that the remote lacks adds a secret, even
// one that a later commit takes out again.
func (s *session) checkForSecrets(ctx context.Context, tip string, remoteTips ...string) error {
	leak, err := commitscan.Find(ctx, s.repo, commitscan.Options{
		Tip:        tip,
		Except:     remoteTips,
		Known:      s.it.Secrets(),
		Allowed:    s.mayHoldFixtures,
		ScratchDir: filepath.Join(s.tempDir, "scan"),
	})
	if err != nil {
		return err
	}
	if leak != nil {
		return leak.Failure(s.repo.Top, s.it.Wording.Setting(setting.PushAllowSecrets))
	}
	return nil
}

// mayHoldFixtures reports whether AllowSecrets covers a file, which is given
// relative to the top of the repository.
func (s *session) mayHoldFixtures(file string) bool {
	return paths.Match(s.AllowSecrets, strings.TrimPrefix(file, s.repo.Prefix))
}
