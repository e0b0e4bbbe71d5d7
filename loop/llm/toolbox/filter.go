package toolbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// extensionsOf has the types of ripgrep, which models know, where one is more than its own name.
var extensionsOf = map[string]string{
	"c": "h", "cpp": "cc cxx h hpp", "csharp": "cs", "elixir": "ex exs", "golang": "go", "haskell": "hs",
	"js": "jsx mjs cjs", "javascript": "js jsx mjs cjs", "kotlin": "kt kts", "markdown": "md", "perl": "pl pm",
	"py": "pyi", "python": "py pyi", "ruby": "rb", "rust": "rs", "sh": "bash zsh", "shell": "sh bash zsh",
	"ts": "tsx mts cts", "typescript": "ts tsx mts cts", "yaml": "yml",
}

// wants reports whether the type and the globs let a file through.
func (a grepArgs) wants(path string) bool {
	kind := strings.ToLower(strings.TrimPrefix(a.Type, "."))
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if kind != "" && extension != kind && !slices.Contains(strings.Fields(extensionsOf[kind]), extension) {
		return false
	}
	globs, isNegated := strings.CutPrefix(a.Glob, "!")
	if globs == "" {
		return true
	}
	// The braces make a list with commas a choice, and each glob may begin in any folder.
	choice := "**/{" + strings.NewReplacer(", ", ",", "./", "").Replace(strings.TrimPrefix(globs, "/")) + "}"
	return doublestar.MatchUnvalidated(choice, strings.TrimPrefix(path, "/")) != isNegated
}
