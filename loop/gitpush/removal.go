package gitpush

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/gitremote"
)

// A removal is a change of a remote branch that took commits out of its history:
// those of old that new lacks. It is noted when it is first seen, and the note
// stays, so that those commits are never sent again, whichever way they come back
// into the checkout. It stops mattering if a person puts them back on the remote.
type removal struct {
	// branch is the branch's name, as [gitremote.RefName] spells it.
	branch   string
	old, new string
	// recent says that the pusher has neither sent nor rejoined since it saw the
	// removal. Until it has, copies of the commits count as the commits do.
	recent bool
	// copied says that HEAD has such copies. It is found out anew, and not noted.
	copied bool
}

func (r removal) folder() string { return removedRefs + r.branch + "/" + r.old + "/" }

// notedRemovals returns the removals that any session in this checkout has seen.
func (s *session) notedRemovals() []removal {
	var removals []removal
	notes := s.notesUnder(removedRefs)
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		folder, isOld := strings.CutSuffix(name, "/old")
		if !isOld {
			continue
		}
		branch, _, _ := strings.Cut(folder, "/")
		removals = append(removals, removal{
			branch: branch,
			old:    notes[name],
			new:    notes[folder+"/new"],
			recent: notes[folder+"/recent"] != "",
		})
	}
	return removals
}

// isWorkBranch reports whether a name from [gitremote.RefName] is that of the work branch.
func (s *session) isWorkBranch(name string) bool { return name == gitremote.RefName(s.workBranch()) }

// tipOf returns the tip of a branch that is named as by [gitremote.RefName], or "".
func (v survey) tipOf(name string) string {
	for branch, tip := range v.heads {
		if gitremote.RefName(branch) == name {
			return tip
		}
	}
	return ""
}

// stillPublished returns the tips whose history does not count as removed from a
// branch. That some other branch has a commit, such as a backup, is no excuse.
func (s *session) stillPublished(v survey, branch string) []string {
	if s.isWorkBranch(branch) {
		return append(v.mergedHeads(), v.base, v.lastWork())
	}
	return []string{v.base, v.tipOf(branch)}
}

// earlierTips returns the commits that a branch of this remote is known to have been at.
func (s *session) earlierTips(ctx context.Context, branch string) ([]string, error) {
	seen := s.notes[s.seenRef(branch)]
	if s.endpoint.pushesElsewhere {
		return nil, nil // what is pushed is never seen to arrive
	}
	// These refs go by a name, which may have stood for another remote.
	var byName []string
	for _, ref := range s.gitsOwnRefs(branch) {
		byName = append(byName, s.valuesOf(ref)...)
	}
	if seen == "" {
		byName = append(byName, s.notes[s.trackingRef(branch)]) // the first release kept only this
	}
	if elsewhere := s.seenElsewhere(); len(elsewhere) > 0 {
		unexplained, err := s.commitsOf(ctx, byName, elsewhere)
		if err != nil {
			return nil, err
		}
		byName = slices.DeleteFunc(byName, func(commit string) bool { return !unexplained[commit] })
	}
	return distinct(append(byName, seen)...), nil
}

// seenElsewhere returns the tips that other remotes were seen to have.
func (s *session) seenElsewhere() []string {
	var tips []string
	for name, commit := range s.notesUnder(seenRefs) {
		if !strings.HasPrefix(name, s.endpoint.id+"/") {
			tips = append(tips, commit)
		}
	}
	return tips
}

// noteRemovals compares the remote with what it is known to have had.
func (s *session) noteRemovals(ctx context.Context, v survey) error {
	if s.notes[s.seenRef(s.Branch)] == "" {
		if err := s.noteInheritedRemovals(ctx, v); err != nil {
			return err
		}
	}
	if len(v.mergedHeads()) > 0 {
		if err := s.noteUndoneMerges(ctx, v); err != nil {
			return err
		}
	}
	for branch, tip := range map[string]string{s.Branch: v.base, s.workBranch(): v.lastWork()} {
		if tip == "" {
			continue
		}
		earlier, err := s.earlierTips(ctx, branch)
		if err != nil {
			return err
		}
		if err := s.noteLostTips(ctx, v, gitremote.RefName(branch), earlier, tip); err != nil {
			return err
		}
	}
	return nil
}

// noteInheritedRemovals is for a pusher that has just been given its URL or its
// branch. The reason may be that the history was cleaned and moved there, so it is
// compared with where the pusher sent before. Another remote that is only behind is
// filled up.
func (s *session) noteInheritedRemovals(ctx context.Context, v survey) error {
	earlierTips := s.notesUnder(goneRefs)
	maps.Copy(earlierTips, s.notesUnder(s.trackingRefs()))
	for branch, earlier := range earlierTips {
		tip := cmp.Or(v.tipOf(branch), v.base)
		if tip == "" || strings.HasPrefix(branch, gitremote.RefName(gitremote.WorkBranchFolder)) {
			continue
		}
		for name := range v.heads {
			if gitremote.RefName(name) != branch {
				continue
			}
			if err := s.fetchCommit(ctx, tip, "refs/heads/"+name); err != nil {
				return err
			}
		}
		isBehind, err := s.repo.Contains(ctx, earlier, tip)
		if err != nil {
			return err
		}
		sameRemoteAsBefore := !slices.Contains(s.seenElsewhere(), earlier)
		if isBehind && (!sameRemoteAsBefore || s.endpoint.pushesElsewhere) {
			continue
		}
		if err := s.noteLostTips(ctx, v, branch, []string{earlier}, tip); err != nil {
			return err
		}
	}
	return nil
}

// noteLostTips notes a removal for those of a branch's earlier tips that it no longer holds.
func (s *session) noteLostTips(ctx context.Context, v survey, branch string, earlier []string, tip string) error {
	known := append(s.stillPublished(v, branch), tip)
	for _, r := range s.notedRemovals() {
		if r.branch == branch && r.new != "" {
			earlier = slices.DeleteFunc(earlier, func(commit string) bool { return commit == r.old })
		}
	}
	gone, err := s.commitsOf(ctx, earlier, known)
	if err != nil {
		return err
	}
	lost := slices.DeleteFunc(earlier, func(commit string) bool { return !gone[commit] })
	if len(lost) == 0 {
		return nil
	}
	newest, err := s.repo.Line(ctx, append([]string{"merge-base", "--independent"}, lost...)...)
	if err != nil {
		return err
	}
	for old := range strings.FieldsSeq(newest) {
		if err := s.noteRemoval(ctx, removal{branch: branch, old: old, new: tip}); err != nil {
			return err
		}
	}
	return nil
}

// noteRemoval notes r, unless the commits that it removed are noted already.
func (s *session) noteRemoval(ctx context.Context, r removal) error {
	removed, err := s.commitsOf(ctx, []string{r.old}, []string{r.new})
	if err != nil {
		return err
	}
	for _, noted := range s.notedRemovals() {
		if noted.branch != r.branch {
			continue
		}
		covered, err := s.commitsOf(ctx, []string{noted.old}, []string{noted.new})
		if err != nil {
			return err
		}
		maps.DeleteFunc(removed, func(commit string, _ bool) bool { return covered[commit] })
	}
	if len(removed) == 0 {
		return nil
	}
	return s.note(ctx, map[string]string{
		r.folder() + "old":    r.old,
		r.folder() + "new":    r.new,
		r.folder() + "recent": r.old,
	})
}

// removedBy returns the commits that r took out, and that nobody has put back.
func (s *session) removedBy(ctx context.Context, v survey, r removal) (set, error) {
	return s.commitsOf(ctx, []string{r.old}, append(s.stillPublished(v, r.branch), r.new))
}

// undoneRemovals returns the removals that the next push would undo.
func (s *session) undoneRemovals(ctx context.Context, v survey) ([]removal, error) {
	undone, err := s.removalsIn(ctx, v, s.repo.Head, s.workToKeep(v))
	if err != nil {
		return nil, err
	}
	for _, r := range s.notedRemovals() {
		if !r.recent || slices.Contains(undone, r) {
			continue
		}
		r.copied, err = s.headHasCopy(ctx, v, r)
		if err != nil {
			return nil, err
		}
		if r.copied {
			undone = append(undone, r)
		}
	}
	return undone, nil
}

// ageRemovals notes that no removal is recent any more, nor is the loss of a branch.
func (s *session) ageRemovals(ctx context.Context) error {
	notes := map[string]string{}
	for _, r := range s.notedRemovals() {
		notes[r.folder()+"recent"] = ""
	}
	for branch := range s.notesUnder(goneRefs) {
		notes[goneRefs+branch] = ""
	}
	return s.note(ctx, notes)
}

// removalsIn returns the removals of whose commits one of tips holds any.
func (s *session) removalsIn(ctx context.Context, v survey, tips ...string) ([]removal, error) {
	noted := s.notedRemovals()
	if len(noted) == 0 {
		return nil, nil
	}
	outgoing, err := s.commitsOf(ctx, tips, []string{v.base})
	if err != nil || len(outgoing) == 0 {
		return nil, err
	}
	// One look at all the removals together usually spares a look at each.
	var suspects []string
	for _, r := range noted {
		suspects = append(suspects, r.old)
	}
	suspected, err := s.commitsOf(ctx, suspects, []string{v.base})
	if err != nil || !outgoing.meets(suspected) {
		return nil, err
	}
	var undone []removal
	for _, r := range noted {
		removed, err := s.removedBy(ctx, v, r)
		if err != nil {
			return nil, err
		}
		if outgoing.meets(removed) {
			undone = append(undone, r)
		}
	}
	return undone, nil
}
