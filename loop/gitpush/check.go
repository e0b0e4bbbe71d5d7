package gitpush

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/shell"
)

// verify runs the checks on a fresh checkout of commit.
func (s *session) verify(ctx context.Context, commit string) error {
	if len(s.Verify) == 0 {
		return nil
	}
	checkout, err := s.checkout(ctx, commit)
	if err != nil {
		return err
	}
	checks := shell.Lines{
		Lines:   s.Verify,
		Dir:     filepath.Join(checkout.Dir, s.repo.Prefix),
		Wrapper: s.Wrapper,
		Timeout: cmp.Or(s.VerifyTimeout, DefaultVerifyTimeout),
		Step:    "verifying " + s.name(),
	}
	if failed := checks.Run(ctx, s.it); failed != nil {
		return failed.AsFailedCheck()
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

// scanOptions says what an outgoing commit may not hold.
func (s *session) scanOptions() commitscan.Options {
	return commitscan.Options{
		Known:        s.it.Secrets(),
		State:        s.it.State,
		Allowed:      commitscan.Allowed(s.AllowSecrets, s.repo, s.it.WorkTrees),
		MaxFileBytes: cmp.Or(s.MaxFileBytes, git.DefaultMaxFileBytes),
	}
}
