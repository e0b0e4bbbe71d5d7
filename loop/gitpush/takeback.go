package gitpush

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// takeBack joins to ours the commits of theirs that the local branch once had, and
// lost to an amend or a reset. They are published, so they have to stay in the
// history. What replaced them is the later word, and wins every conflict.
func (s *session) takeBack(ctx context.Context, ours, theirs, branch string) (string, error) {
	if ours == "" {
		return "", nil
	}
	ref := "HEAD"
	if s.localBranch != "" {
		ref = git.Branches + s.localBranch
	}
	reflog, err := s.repo.Run(ctx, "rev-list", "--walk-reflogs", "-n", strconv.Itoa(maxReflog), ref, "--")
	if err != nil {
		return "", err
	}
	had, err := s.newestShared(ctx, theirs, strings.Fields(reflog)...)
	if err != nil {
		return "", err
	}
	message := s.mergeMessage("Take back in what was already pushed to " + s.name())
	joined := ours
	for _, commit := range had {
		joined, err = s.join(ctx, joined, commit, message)
		if err != nil {
			return "", err
		}
	}
	if joined == ours {
		return ours, nil
	}
	return joined, s.reportTakeBack(ctx, ours, joined, branch)
}

func (s *session) reportTakeBack(ctx context.Context, before, after, branch string) error {
	returned, err := s.merger().Changes(ctx, before, after)
	if err != nil {
		return err
	}
	report := fmt.Sprintf("commits that were already pushed to %s were amended or reset away in %s. "+
		"Pushed history is never rewritten, so they are merged back in, and the local side wins where the two conflict",
		branch, s.repo.Top)
	if len(returned) > 0 {
		files := text.Line(strings.Join(slices.Sorted(maps.Keys(returned)), ", "), maxConflictList)
		report += fmt.Sprintf(". That brings back their changes to %s: undo in a new commit what is unwanted", files)
	}
	s.it.AddProblem(boucle.Problem{Source: "push", Key: s.name(), Text: report})
	return nil
}
