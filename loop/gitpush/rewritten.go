package gitpush

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// maxBranchList bounds the list of a remote's branches in a message.
const maxBranchList = 200

// checkHistory fails if going on would undo what someone did to the remote: bring
// back commits that they removed, or a branch that they deleted.
func (s *session) checkHistory(ctx context.Context, v survey) error {
	lastTip, err := s.deletedTip(ctx, v)
	if err != nil {
		return err
	}
	if lastTip != "" {
		return s.branchIsGone(v, lastTip)
	}
	undone, err := s.undoneRemovals(ctx, v)
	if err != nil {
		return err
	}
	if len(undone) > 0 {
		return s.historyWasChanged(v, undone[0])
	}
	return nil
}

// workToKeep returns the tip of the work branch, unless the next push may replace it.
func (s *session) workToKeep(v survey) string {
	if v.work == s.notes[s.replacedRef()] {
		return ""
	}
	return v.liveWork()
}

// deletedTip returns a commit that Branch was at, if the remote had that branch
// and has it no more.
func (s *session) deletedTip(ctx context.Context, v survey) (string, error) {
	if v.base != "" {
		return "", nil
	}
	earlier, err := s.earlierTips(ctx, s.Branch)
	if err != nil || len(earlier) == 0 {
		return "", err
	}
	if seen := s.notes[s.seenRef(s.Branch)]; seen != "" {
		return seen, nil
	}
	// Git's own refs outlast a change of address, as when a clone of a template is
	// given an empty repository of its own.
	if len(v.heads) == 0 && s.notes[s.trackingRef(s.Branch)] == "" {
		return "", nil
	}
	// Only a ref that git fetch --prune deletes may show it, so it is noted.
	for _, ref := range append(s.gitsOwnRefs(s.Branch), s.trackingRef(s.Branch)) {
		if tip := s.notes[ref]; tip != "" {
			return tip, s.track(ctx, s.Branch, tip)
		}
	}
	return "", nil
}

func (s *session) rejoinCommand() string { return s.repoCommand("rejoin", "gitpush.Pusher.Rejoin") }

// repoCommand names, for a message, a command that takes the pusher's name, or its method.
func (s *session) repoCommand(verb, method string) string {
	name := text.ShellWord(s.name())
	if strings.HasPrefix(name, "-") {
		name = "-- " + name
	}
	return s.it.Wording.Command("repo "+verb+" "+name, method)
}

func (s *session) branchIsGone(v survey, lastTip string) error {
	branches := slices.Sorted(maps.Keys(v.heads))
	renamed := slices.IndexFunc(branches, func(branch string) bool { return v.heads[branch] == lastTip })
	branchSetting := s.it.Wording.Setting(setting.PushBranch)

	var advice string
	switch {
	case len(branches) == 0:
		advice = fmt.Sprintf("The remote is empty. If the repository has moved, set %s to its new address",
			s.it.Wording.Setting(setting.PushURL))
	case renamed >= 0:
		advice = fmt.Sprintf("If it was renamed to %s, set %s = %[1]q", branches[renamed], branchSetting)
	default:
		advice = fmt.Sprintf("If it was renamed, set %s to its new name (the remote has %s)",
			branchSetting, text.Line(strings.Join(branches, ", "), maxBranchList))
	}
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("the branch %s was deleted or renamed on the remote, so nothing is pulled or pushed. %s. "+
			"To have it created again, with all the history that %s has, run %s",
			s.Branch, advice, s.repo.Top, s.rejoinCommand()),
	}
}

func (s *session) historyWasChanged(v survey, r removal) error {
	branch := r.branch
	for name := range v.heads {
		if gitremote.RefName(name) == r.branch {
			branch = name
		}
	}
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("the history of %s was rewritten or rewound on the remote, as by a force push: "+
			"it no longer holds %.12s. A push would bring back what was removed, so nothing is pulled or pushed. "+
			"To go on from what the remote has now, keeping the work that was never pushed, run %s. "+
			"If the removal was a mistake, put that commit back on the branch instead",
			branch, r.old, s.rejoinCommand()),
	}
}
