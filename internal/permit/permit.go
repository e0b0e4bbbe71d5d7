// Package permit applies Claude's permission rules, such as "Edit(docs/**)" and
// "Bash(go test *)", to the tools that Boucle runs itself.
package permit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/boucle-go/boucle/internal/paths"
)

// ownToolPrefix starts a rule that names one of a request's tools.
const ownToolPrefix = "mcp__boucle__"

// Rules is a list of what is allowed.
type Rules []string

// OrDefault returns list, or for nil the rules to read and edit without a shell.
func OrDefault(list []string) Rules {
	if list == nil {
		return Rules{"Read", "Edit", "Write", "Glob", "Grep"}
	}
	return list
}

// Patterns returns what stands in the brackets of the rules for a tool. A rule
// without brackets gives "*". The result is empty if the tool is not allowed at all.
func (r Rules) Patterns(tool string) []string {
	var patterns []string
	for _, rule := range r {
		name, pattern, hasPattern := strings.Cut(rule, "(")
		if name != tool {
			continue
		}
		if !hasPattern {
			pattern = "*"
		}
		patterns = append(patterns, strings.TrimSpace(strings.TrimSuffix(pattern, ")")))
	}
	return patterns
}

// AllowsOwn reports whether the model may have the request's tool of that name. It
// may have them all, unless the rules pick among them.
func (r Rules) AllowsOwn(name string) bool {
	isPicked := false
	for _, rule := range r {
		pattern, picks := strings.CutPrefix(rule, ownToolPrefix)
		if picks && doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
		isPicked = isPicked || picks
	}
	return !isPicked
}

// EditPatterns returns the patterns of the files that may be changed. Edit and Write share them.
func (r Rules) EditPatterns() []string { return slices.Concat(r.Patterns("Edit"), r.Patterns("Write")) }

// AllowsEdit reports whether the file at an absolute path may be changed by a model that
// starts in dir. Patterns are read as in .gitignore, and one that starts with "//" is absolute.
func (r Rules) AllowsEdit(dir, path string) bool {
	return slices.ContainsFunc(r.EditPatterns(), func(pattern string) bool {
		if pattern == "*" {
			return true
		}
		base, glob := anchor(dir, pattern)
		relative, isInside := paths.Within(base, path)
		return isInside && paths.Match([]string{glob}, relative)
	})
}

// anchor splits a pattern into the real folder at which it starts, and the rest.
func anchor(dir, pattern string) (base, glob string) {
	switch {
	case strings.HasPrefix(pattern, "//"), strings.HasPrefix(pattern, "~/"):
		base, glob = doublestar.SplitPattern(filepath.Clean(paths.Expand(pattern)))
		if resolved, err := filepath.EvalSymlinks(base); err == nil {
			base = resolved
		}
		return base, glob
	case strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		return dir, strings.TrimPrefix(pattern, "/")
	}
	return dir, "**/" + pattern
}
