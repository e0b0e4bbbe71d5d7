package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/merge"
)

// Rejoined says what [Pusher.Rejoin] did. If there was nothing to do, it has only
// Name and Branch.
type Rejoined struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is the pusher's.
	Name string `json:"name"`
	// Branch is the remote branch.
	Branch string `json:"branch"`
	// Recreate says that the branch is gone from the remote, and that the next push creates it.
	Recreate bool `json:"recreate,omitempty"`
	// Commit is what is checked out now, if the work was replayed.
	Commit string `json:"commit,omitempty"`
	// Kept is the ref that has what was checked out before.
	Kept string `json:"kept,omitempty"`
	// Conflicts lists the files in which the remote won over unpushed commits,
	// relative to the top of the repository. Kept has the other version.
	Conflicts []string `json:"conflicts,omitempty"`
	// KeptEdits is the ref that has the uncommitted files as they were, if any was touched.
	KeptEdits string `json:"kept_edits,omitempty"`
	// EditConflicts lists the files in which the remote won over uncommitted edits.
	// KeptEdits has the other version.
	EditConflicts []string `json:"edit_conflicts,omitempty"`
}

// Rejoin lets the pusher go on after its remote was rewritten, rewound or deleted.
// It is a person's decision, and must not be called during an iteration. It sends
// nothing: the next push does, after its checks.
//
// It replays the work that was never pushed onto what the remote has now, and
// moves the work tree there, with its uncommitted edits. Where either conflicts
// with the remote, or a commit has moved what was removed to another file, the remote
// wins for that file. What is left behind stays under the refs that the result names.
//
// If Branch is gone from the remote, Rejoin allows the next push to create it again.
func (p Pusher) Rejoin(ctx context.Context, it *boucle.Iteration) (Rejoined, error) {
	result := Rejoined{Name: p.name()}
	err := p.inSession(ctx, it, func(s *session) error {
		result.Branch = s.Branch
		return s.rejoin(ctx, &result)
	})
	if err != nil {
		return result, fmt.Errorf("%s was not rejoined: %w", p.name(), err)
	}
	return result, nil
}

func (s *session) rejoin(ctx context.Context, result *Rejoined) error {
	if err := s.repo.CheckIdle(); err != nil {
		return err
	}
	v, err := s.survey(ctx)
	if err != nil {
		return err
	}
	if err := s.accept(ctx, v); err != nil {
		return err
	}
	undone, err := s.undoneRemovals(ctx, v)
	if err != nil {
		return err
	}
	if len(undone) > 0 {
		if err := s.leaveRemoved(ctx, v, undone, result); err != nil {
			return err
		}
	}
	lastTip, err := s.deletedTip(ctx, v)
	if err != nil || lastTip == "" {
		return err
	}
	result.Recreate = true
	return s.forgetBranch(ctx, lastTip)
}

// forgetBranch deletes every sign that would keep a push from creating Branch.
func (s *session) forgetBranch(ctx context.Context, lastTip string) error {
	refs := map[string]string{
		s.seenRef(s.Branch):                    "",
		s.trackingRef(s.Branch):                "",
		goneRefs + gitremote.RefName(s.Branch): lastTip,
	}
	for _, ref := range s.gitsOwnRefs(s.Branch) {
		refs[ref] = ""
	}
	return s.note(ctx, refs)
}

// leaveRemoved moves the checkout to a history that undoes no removal.
func (s *session) leaveRemoved(ctx context.Context, v survey, undone []removal, result *Rejoined) error {
	tip := cmp.Or(s.repo.Head, v.base)
	// What an open pull request holds is kept, so the work goes onto that first.
	work := s.workToKeep(v)
	if work != "" {
		var err error
		tip, err = s.replayWithout(ctx, v, undone, tip, work, result)
		if err != nil {
			return err
		}
		undone, err = s.removalsIn(ctx, v, tip)
		if err != nil {
			return err
		}
	}
	notes := map[string]string{}
	for len(undone) > 0 {
		var err error
		tip, err = s.replayWithout(ctx, v, undone, tip, cmp.Or(v.base, undone[0].new), result)
		if err != nil {
			return err
		}
		notes[s.replacedRef()] = v.work
		// Without a base, the work went onto an earlier tip, which may have been removed in its turn.
		undone, err = s.removalsLeft(ctx, v, tip, undone[0])
		if err != nil {
			return err
		}
	}
	if err := s.moveWithEdits(ctx, tip, result); err != nil {
		return err
	}
	if err := s.note(ctx, notes); err != nil {
		return err
	}
	return s.ageRemovals(ctx)
}

// removalsLeft returns the removals that tip undoes after a replay that was to leave done behind.
func (s *session) removalsLeft(ctx context.Context, v survey, tip string, done removal) ([]removal, error) {
	left, err := s.removalsIn(ctx, v, tip)
	if err != nil {
		return nil, err
	}
	if slices.Contains(left, done) {
		return nil, fmt.Errorf("the work cannot be parted from the removed commit %.12s: "+
			"reset %s to what the remote has", done.old, s.repo.Top)
	}
	return left, nil
}

// replayWithout replays onto a commit of the remote's what tip has that was never pushed.
func (s *session) replayWithout(
	ctx context.Context, v survey, undone []removal, tip, onto string, result *Rejoined,
) (string, error) {
	r := replay{tip: tip, onto: onto, how: merge.WinEdits, keepsRemovals: true}
	for _, removal := range undone {
		r.published = append(r.published, removal.old)
		if removal.copied {
			r.copied = append(r.copied, removal.old)
		}
	}
	for _, commit := range append(v.mergedHeads(), v.base) {
		has, err := s.repo.Has(ctx, commit)
		if err != nil {
			return "", err
		}
		if has {
			r.published = append(r.published, commit)
		}
	}
	replayed, conflicts, err := s.replay(ctx, r)
	result.Conflicts = distinct(append(result.Conflicts, conflicts...)...)
	return replayed, err
}
