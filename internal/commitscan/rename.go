package commitscan

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
)

// maxCompared is how much of the start of two files is compared to tell a rename.
const maxCompared = 1 << 20

// findOldNames notes in each leak of a new file which removed files it replaces.
// Their removal has to wait with it, or a rename would go out as a deletion.
func (s *scanner) findOldNames(ctx context.Context, leaks []Leak, changes []change) error {
	var removed []change
	added := map[string]version{}
	for _, ch := range changes {
		switch {
		case !ch.after.exists() && ch.before[0].hasContent():
			removed = append(removed, ch)
		case !slices.ContainsFunc(ch.before, version.exists):
			added[ch.file] = ch.after
		}
	}
	if len(removed) == 0 {
		return nil
	}
	var oldObjects []string
	for _, ch := range removed {
		oldObjects = append(oldObjects, ch.before[0].object)
	}
	for i := range leaks {
		leak := &leaks[i]
		v, isNew := added[leak.File]
		if !isNew {
			continue
		}
		newLines, err := s.linesOf(ctx, leak.File, v)
		if err != nil {
			return err
		}
		err = readObjects(ctx, s.repo, oldObjects, func(j int, content io.Reader) error {
			oldLines, err := firstLines(content)
			oldName := removed[j].file
			if path.Base(oldName) == path.Base(leak.File) || keepsHalf(oldLines, newLines) {
				leak.OldNames = append(leak.OldNames, oldName)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// linesOf returns the first lines of a file's version.
func (s *scanner) linesOf(ctx context.Context, file string, v version) (map[string]bool, error) {
	var lines map[string]bool
	read := func(content io.Reader) error {
		var err error
		lines, err = firstLines(content)
		return err
	}
	if v.object == onDisk {
		err := readFile(path.Join(s.checkout.Top, file), read)
		return lines, err
	}
	err := readObjects(ctx, s.repo, []string{v.object}, func(_ int, content io.Reader) error { return read(content) })
	return lines, err
}

// firstLines returns the set of lines at the start of content, without their indents.
func firstLines(content io.Reader) (map[string]bool, error) {
	start, err := io.ReadAll(io.LimitReader(content, maxCompared))
	lines := map[string]bool{}
	for line := range strings.Lines(string(start)) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines, err
}

// keepsHalf reports whether at least half of the old text is among the new lines.
func keepsHalf(oldLines, newLines map[string]bool) bool {
	total, kept := 0, 0
	for line := range oldLines {
		total += len(line)
		if newLines[line] {
			kept += len(line)
		}
	}
	return kept > 0 && 2*kept >= total
}
