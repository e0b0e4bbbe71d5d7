package terms

import "strings"

// FoldTag returns the form in which tags are compared, so that "#Ops" is "ops".
func FoldTag(tag string) string {
	return Fold(strings.TrimPrefix(strings.TrimSpace(tag), "#"))
}

// TagAndParents returns the tags that an entry has by having this one: "work/urgent" is also "work".
func TagAndParents(tag string) []string {
	const maxDepth = 10
	names := []string{tag}
	for i := range len(tag) {
		if tag[i] == '/' && i > 0 && len(names) <= maxDepth {
			names = append(names, tag[:i])
		}
	}
	return names
}
