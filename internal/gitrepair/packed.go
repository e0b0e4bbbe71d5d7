package gitrepair

import (
	"context"
	"os"
	"strings"
)

const packedRefsFile = "packed-refs"

// packedRefsDamaged looks only at the ends of the file, which may be large.
func (r *repository) packedRefsDamaged() bool {
	last, err := readAt(r.common(packedRefsFile), -1, 1)
	if err != nil {
		return false
	}
	first, err := readAt(r.common(packedRefsFile), 0, 1)
	return err == nil && (string(last) != "\n" || string(first) == "\x00")
}

// readPackedRefs returns the refs in packed-refs, the lines that are whole, and
// whether those are all of the file.
func (r *repository) readPackedRefs() (refs map[string]string, lines string, whole bool) {
	content, err := os.ReadFile(r.common(packedRefsFile))
	if err != nil {
		return nil, "", true
	}
	refs = map[string]string{}
	var kept strings.Builder
	afterRef := false
	for line := range strings.Lines(string(content)) {
		text, ended := strings.CutSuffix(line, "\n")
		ended = ended && !strings.Contains(text, "\x00")
		hash, name, _ := strings.Cut(text, " ")
		isRef := ended && isHash(hash) && strings.HasPrefix(name, "refs/")
		isHeader := ended && kept.Len() == 0 && strings.HasPrefix(text, "# pack-refs")
		isTagTarget := ended && afterRef && isHash(strings.TrimPrefix(text, "^"))
		if isRef {
			refs[name] = hash
		}
		if isRef || isHeader || isTagTarget {
			kept.WriteString(line)
		}
		afterRef = isRef
	}
	return refs, kept.String(), len(content) > 0 && kept.Len() == len(content)
}

// fixPackedRefs keeps the lines that are whole. A later step brings back the
// other refs from their logs.
func (f *fixer) fixPackedRefs(context.Context) error {
	refs, lines, whole := f.readPackedRefs()
	if whole {
		return nil
	}
	path := f.common(packedRefsFile)
	damage := describe(path)
	// The header promises that every tag's target is listed, which may no longer hold.
	if strings.HasPrefix(lines, "#") {
		_, lines, _ = strings.Cut(lines, "\n")
	}
	if err := f.replace(path, "# pack-refs with: \n"+lines); err != nil {
		return err
	}
	f.reportf("%s was rebuilt with the %d refs that could still be read. A ref that it has lost comes back if it "+
		"has a log, which tags do not: git fetch --tags brings back those of a remote", damage, len(refs))
	return nil
}
