package commitscan

import (
	"context"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle/internal/conflict"
	"github.com/boucle-go/boucle/internal/secret"
)

// kindMarkers is the [Leak.Kind] of a file with an unresolved conflict.
const kindMarkers = "conflict markers"

// review returns the leaks of one commit, at most one for each file and one for
// the message. Its message and its new files have to have been read.
func (s *scanner) review(ctx context.Context, c commit) ([]Leak, error) {
	conflicted, err := s.conflicted(ctx, c)
	if err != nil {
		return nil, err
	}
	leaks, err := s.reviewChanges(ctx, c.changes, conflicted)
	if err != nil {
		return nil, err
	}
	inMessage, err := s.firstNew(ctx, "", s.summaries[source{object: c.id}].hits)
	if err != nil {
		return nil, err
	}
	if inMessage != nil {
		leaks = append(leaks, *inMessage)
	}
	for i := range leaks {
		leaks[i].Commit = c.id
	}
	return leaks, nil
}

// conflicted returns the files to which a commit adds conflict markers.
func (s *scanner) conflicted(ctx context.Context, c commit) ([]string, error) {
	mayConflict := func(ch change) bool { return s.summaries[s.sourceAfter(ch)].mayConflict }
	if !slices.ContainsFunc(c.changes, mayConflict) {
		return nil, nil
	}
	// Only the real repository has the attributes that exempt a file.
	return conflict.Find(ctx, s.checkout, c.id, c.parents...)
}

// reviewChanges returns a leak for each change that has to be left out, so that
// the others pass as a commit of their own. A secret has not moved if the file
// that it came from is left out, so the changes are gone through until all pass.
func (s *scanner) reviewChanges(ctx context.Context, changes []change, conflicted []string) ([]Leak, error) {
	var leaks []Leak
	for {
		var found []Leak
		for _, ch := range changes {
			leak, err := s.reviewChange(ctx, ch, changes)
			if err != nil {
				return nil, err
			}
			if leak == nil && slices.Contains(conflicted, ch.file) {
				leak = &Leak{File: ch.file, Kind: kindMarkers}
			}
			if leak != nil {
				found = append(found, *leak)
			}
		}
		if len(found) == 0 {
			return leaks, nil
		}
		if err := s.findOldNames(ctx, found, changes); err != nil {
			return nil, err
		}
		leaks = append(leaks, found...)
		leftOut := filesOf(found)
		changes = slices.DeleteFunc(slices.Clone(changes), func(ch change) bool { return leftOut[ch.file] })
	}
}

// filesOf returns the files whose changes have to be left out for the leaks.
func filesOf(leaks []Leak) map[string]bool {
	files := map[string]bool{}
	for _, leak := range leaks {
		files[leak.File] = true
		for _, file := range leak.OldNames {
			files[file] = true
		}
	}
	return files
}

// reviewChange returns the leak in one of a commit's changes, or nil.
func (s *scanner) reviewChange(ctx context.Context, ch change, all []change) (*Leak, error) {
	if !ch.after.hasContent() {
		return nil, nil
	}
	leak, err := s.reviewSecrets(ctx, ch, all)
	if err != nil || leak != nil {
		return leak, err
	}
	return s.reviewSize(ctx, ch, all)
}

// reviewSecrets returns the leak for the first new secret in a changed file, or nil.
func (s *scanner) reviewSecrets(ctx context.Context, ch change, all []change) (*Leak, error) {
	hits, err := s.withoutOld(ctx, s.summaries[s.sourceAfter(ch)].hits, []change{ch}, s.heldBefore)
	if err != nil {
		return nil, err
	}
	hits, err = s.withoutOld(ctx, hits, all, s.isTakenOut)
	if err != nil {
		return nil, err
	}
	return s.firstNew(ctx, ch.file, hits)
}

// withoutOld returns the hits that isOld reports of none of the changes.
func (s *scanner) withoutOld(
	ctx context.Context, hits []hit, changes []change, isOld func(change, secret.Hit) bool,
) ([]hit, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	var sources []source
	for _, ch := range changes {
		for _, v := range append([]version{ch.after}, ch.before...) {
			if v.hasContent() {
				sources = append(sources, source{object: v.object, file: ch.file})
			}
		}
	}
	if _, err := s.read(ctx, sources); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(hits), func(h hit) bool {
		return slices.ContainsFunc(changes, func(ch change) bool { return isOld(ch, h.Hit) })
	}), nil
}

// heldBefore reports whether the file held the secret before the change.
func (s *scanner) heldBefore(ch change, wanted secret.Hit) bool {
	return slices.ContainsFunc(ch.before, func(v version) bool {
		return s.holds(source{object: v.object, file: ch.file}, wanted)
	})
}

// isTakenOut reports whether the change takes the secret out of its file.
func (s *scanner) isTakenOut(ch change, wanted secret.Hit) bool {
	return s.heldBefore(ch, wanted) && !s.holds(source{object: ch.after.object, file: ch.file}, wanted)
}

// firstNew returns the leak for the first of the hits that the remote lacks, or nil.
func (s *scanner) firstNew(ctx context.Context, file string, hits []hit) (*Leak, error) {
	for _, h := range hits {
		published, err := s.remoteHolds(ctx, h.Hit)
		if err != nil {
			return nil, err
		}
		if !published {
			leak := newLeak(file, h.Hit, s.recalled)
			return &leak, nil
		}
	}
	return nil, nil
}

func newLeak(file string, found secret.Hit, recalled map[string][]string) Leak {
	leak := Leak{File: file, Kind: found.Kind, Known: found.Kind == secret.KindKnown}
	leak.Variables = secret.Variables(found)
	if leak.Known && len(leak.Variables) == 0 {
		leak.Variables = recalled[found.Value]
	}
	return leak
}

// reviewSize lets a large file pass only if it was renamed, or the remote has it.
func (s *scanner) reviewSize(ctx context.Context, ch change, all []change) (*Leak, error) {
	size := s.summaries[s.sourceAfter(ch)].size
	if s.MaxFileBytes == 0 || size <= s.MaxFileBytes {
		return nil, nil
	}
	object := ch.after.object
	for _, other := range all {
		if slices.ContainsFunc(other.before, func(v version) bool { return v.object == object }) {
			return nil, nil
		}
	}
	remote, err := s.remoteSources(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(remote, func(src source) bool { return src.object == object }) {
		return nil, nil
	}
	kind := fmt.Sprintf("%s (over the limit of %s)", formatSize(size), formatSize(s.MaxFileBytes))
	return &Leak{File: ch.file, Kind: kind, large: true}, nil
}

func formatSize(bytes int64) string {
	const mebibyte = 1 << 20
	if bytes < mebibyte {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%.5g MiB", float64(bytes)/mebibyte)
}
