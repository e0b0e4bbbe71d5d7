package gitpush

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/merge"
)

// minTelling is the least length of a text that is taken for a copy of another.
// Anything shorter, such as a brace, is the same by chance.
const minTelling = 6

// carriers returns the files in taken that would bring back, in another place,
// what the winner removed. Such a file gains a removed line that the other side
// took out of its old place, or all the lines that were removed from some file.
func (s *session) carriers(ctx context.Context, won, offered, taken map[string]merge.Change) ([]string, error) {
	removed, err := s.removedLines(ctx, won)
	if err != nil {
		return nil, err
	}
	moved := set{}
	for file, lines := range removed {
		left, err := s.linesOnlyIn(ctx, offered[file].Before, offered[file].After)
		if err != nil {
			return nil, err
		}
		for line := range left {
			if lines[line] && len(line) >= minTelling {
				moved[line] = true
			}
		}
	}
	var carriers []string
	for file, c := range taken {
		gained, err := s.linesOnlyIn(ctx, c.After, c.Before)
		if err != nil {
			return nil, err
		}
		if gained.meets(moved) || holdsAnyInFull(gained, removed) {
			carriers = append(carriers, file)
		}
	}
	return carriers, nil
}

// headHasCopy reports whether HEAD's unpushed commits add again what r removed,
// as they do after a rebase onto the new history, an amend or a soft reset.
func (s *session) headHasCopy(ctx context.Context, v survey, r removal) (bool, error) {
	removed, err := s.removedBy(ctx, v, r)
	if err != nil || len(removed) == 0 {
		return false, err
	}
	unpushed, err := s.commitsOf(ctx, []string{s.repo.Head}, append(s.stillPublished(v, r.branch), r.new))
	if err != nil || len(unpushed) == 0 {
		return false, err
	}
	written, err := s.merger().ChangesIn(ctx, slices.Collect(maps.Keys(removed)))
	if err != nil {
		return false, err
	}
	rewritten, err := s.merger().ChangesIn(ctx, slices.Collect(maps.Keys(unpushed)))
	if err != nil {
		return false, err
	}
	differing, err := s.merger().Changes(ctx, r.old, r.new)
	if err != nil {
		return false, err
	}
	for file, ours := range rewritten {
		if len(written[file]) == 0 {
			continue
		}
		copies, err := s.repeats(ctx, ours, written[file], differing[file])
		if err != nil || copies {
			return copies, err
		}
	}
	return false, nil
}

// repeats reports whether our changes to a file add most of the text that the
// removed changes added. Text that the remote kept through its rewrite does not count.
func (s *session) repeats(ctx context.Context, ours, removed []merge.Change, rewrite merge.Change) (bool, error) {
	gone, err := s.linesAdded(ctx, removed)
	if err != nil {
		return false, err
	}
	dropped, err := s.linesOnlyIn(ctx, rewrite.Before, rewrite.After)
	if err != nil {
		return false, err
	}
	added, err := s.linesAdded(ctx, ours)
	if err != nil {
		return false, err
	}
	total, repeated := 0, 0
	for line := range gone {
		if !dropped[line] {
			continue
		}
		total += len(line)
		if added[line] {
			repeated += len(line)
		}
	}
	return repeated >= minTelling && 2*repeated > total, nil
}

// linesAdded returns the lines that any of changes brings into its file.
func (s *session) linesAdded(ctx context.Context, changes []merge.Change) (set, error) {
	added := set{}
	for _, c := range changes {
		lines, err := s.linesOnlyIn(ctx, c.After, c.Before)
		if err != nil {
			return nil, err
		}
		maps.Copy(added, lines)
	}
	return added, nil
}

// removedLines returns the lines that changes take out of each file, and put in no other.
func (s *session) removedLines(ctx context.Context, changes map[string]merge.Change) (map[string]set, error) {
	removed := map[string]set{}
	remaining := set{}
	for file, c := range changes {
		before, err := s.lines(ctx, c.Before)
		if err != nil {
			return nil, err
		}
		after, err := s.lines(ctx, c.After)
		if err != nil {
			return nil, err
		}
		removed[file] = maps.Clone(before)
		maps.Copy(remaining, after)
	}
	for _, lines := range removed {
		maps.DeleteFunc(lines, func(line string, _ bool) bool { return remaining[line] })
	}
	return removed, nil
}

// holdsAnyInFull reports whether lines has all of one of texts.
func holdsAnyInFull(lines set, texts map[string]set) bool {
	for _, text := range texts {
		length := 0
		for line := range text {
			if !lines[line] {
				length = 0
				break
			}
			length += len(line)
		}
		if length >= minTelling {
			return true
		}
	}
	return false
}

// linesOnlyIn returns the lines that a has and b lacks.
func (s *session) linesOnlyIn(ctx context.Context, a, b merge.Version) (set, error) {
	inA, err := s.lines(ctx, a)
	if err != nil {
		return nil, err
	}
	inB, err := s.lines(ctx, b)
	if err != nil {
		return nil, err
	}
	only := maps.Clone(inA)
	maps.DeleteFunc(only, func(line string, _ bool) bool { return inB[line] })
	return only, nil
}

// lines returns a file's lines, without the space around them. A replay asks for
// the same files at each commit, so they are remembered.
func (s *session) lines(ctx context.Context, v merge.Version) (set, error) {
	if lines, ok := s.linesByVersion[v]; ok {
		return lines, nil
	}
	content, err := s.merger().Content(ctx, v)
	if err != nil {
		return nil, err
	}
	lines := set{}
	for line := range strings.Lines(content) {
		lines[strings.TrimSpace(line)] = true
	}
	delete(lines, "")
	delete(lines, gitremote.LFSPointerHeader)
	s.linesByVersion[v] = lines
	return lines, nil
}
