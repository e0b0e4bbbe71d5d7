package gitpush

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
)

// Scrub rebuilds the commits that the remote lacks, without the secrets, large
// files and conflict markers for which [Pusher.Push] refuses them. The new commits
// keep their messages, authors and dates, and a file keeps its last clean version.
// The old tip is kept under a ref. No file on disk changes, and neither does what
// is staged. It reads the remote, and sends nothing. There is one result, unless it fails.
//
// Call it between runs, as inside loop.Loop.Exclusive. The iteration may be made
// by hand. With the agent's State, it knows the credentials that a run has found.
func (p Pusher) Scrub(ctx context.Context, it *boucle.Iteration) ([]boucle.ScrubResult, error) {
	var result boucle.ScrubResult
	err := p.inSession(ctx, it, func(s *session) error {
		var err error
		result, err = s.remote().Scrub(ctx, s.scanOptions())
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s was not scrubbed: %w", p.name(), err)
	}
	result.Name = p.name()
	return []boucle.ScrubResult{result}, nil
}

// scrubCommand returns the command that calls Scrub, for a message.
func (s *session) scrubCommand() string { return s.repoCommand("scrub", "gitpush.Pusher.Scrub") }
