package paths_test

import (
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestIn(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	for path, want := range map[string]string{
		"":         "/agent",
		"a/b":      "/agent/a/b",
		"../a":     "/a",
		"/a/../b/": "/b",
		"~":        "/home/ada",
		"~/a/":     "/home/ada/a",
		"~bob/a":   "/agent/~bob/a",
		"a/~/b":    "/agent/a/~/b",
	} {
		testenv.Equal(t, path, paths.In("/agent", path), want)
	}
}

func TestAll(t *testing.T) {
	got := paths.All("/agent", []string{"b", "/a"})
	testenv.Equal(t, "paths", strings.Join(got, " "), "/agent/b /a")
	testenv.Equal(t, "no paths give nil", paths.All("/agent", nil) == nil, true)
}

func TestExpandWithoutAHome(t *testing.T) {
	t.Setenv("HOME", "")
	testenv.Equal(t, "path", paths.Expand("~/a"), "~/a")
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		want          bool
	}{
		{"GOALS.md", "GOALS.md", true},
		{"GOALS.md", "old/GOALS.md", false},
		{"hooks", "hooks/a/b.sh", true},
		{"./hooks/", "hooks/a.sh", true},
		{"hooks", "hooks.md", false},
		{"*.md", "a.md", true},
		{"*.md", "docs/a.md", false},
		{"**/*.md", "docs/a.md", true},
		{"**/testdata", "a/testdata/b/c", true},
		{"[", "a", false},
	} {
		got := paths.Match([]string{"other", c.pattern}, c.file)
		testenv.Equal(t, c.pattern+" matches "+c.file, got, c.want)
	}
	testenv.Equal(t, "no patterns match", paths.Match(nil, "a"), false)
}
