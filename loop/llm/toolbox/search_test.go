package toolbox_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestSearchingAnUntidyRepository(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, ".gitignore", "vendor/\n*.log\n", "main.go", "one\nTODO a\nthree\nfour\n",
		"gone.go", "TODO", "docs/café b.md", "TODO b\r\n", "logo.png", "TODO\x00")
	testenv.Write(t, dir, "src/new.go", "todo c", "vendor/lib/lib.go", "TODO d", "src/out.log", "TODO e")
	testenv.Write(t, dir, "kept.log", "pin", ".gitattributes", "*.rs -diff", "src/lock.rs", "pin")
	testenv.Git(t, dir, "add", "-f", "kept.log")
	testenv.Must(t, os.Remove(dir+"/gone.go"))
	testenv.Git(t, dir, "config", "grep.fullName", "true")
	testenv.Git(t, dir, "config", "color.ui", "always")
	m := modelIn(t, dir)
	for args, want := range map[string]string{
		`"pattern":"TODO"`:                                      "docs/café b.md:1:TODO b\nmain.go:2:TODO a",
		`"pattern":"pin"`:                                       "kept.log:1:pin\nsrc/lock.rs:1:pin",
		`"pattern":"pin","type":"rust"`:                         "src/lock.rs:1:pin",
		`"pattern":"pin","path":"src","glob":"src/*.rs"`:        "src/lock.rs:1:pin",
		`"pattern":"pin","glob":"*.go, **/*.{c,log}"`:           "kept.log:1:pin",
		`"pattern":"b$"`:                                        "docs/café b.md:1:TODO b",
		`"pattern":"todo","-i":true,"path":"src"`:               "src/new.go:1:todo c",
		`"pattern":"TODO","path":"vendor/lib"`:                  "vendor/lib/lib.go:1:TODO d",
		`"pattern":"TODO","path":"src/out.log"`:                 "src/out.log:1:TODO e",
		`"pattern":"TODO","glob":"*.go","-C":1,"-n":true`:       "main.go-1-one\nmain.go:2:TODO a\nmain.go-3-three",
		`"pattern":"one|TODO","type":"go","-A":1`:               "main.go:1:one\nmain.go:2:TODO a\nmain.go-3-three",
		`"pattern":"^\\w+$","output_mode":"count"`:              "kept.log:1\nmain.go:3\nsrc/lock.rs:1",
		`"pattern":"TODO","glob":"!*.md"`:                       "main.go:2:TODO a",
		`"pattern":"--open-files-in-pager"`:                     "No matches found.",
		`"pattern":"O [ab]","output_mode":"files_with_matches"`: "docs/café b.md\nmain.go",
	} {
		testenv.Equal(t, args, m.call("Grep", "{%s}", args), want)
	}
	for pattern, want := range map[string]string{
		"**/*.go":         "main.go\nsrc/new.go",
		"*.{go,png}":      "logo.png\nmain.go",
		dir + "/docs/*":   "docs/café b.md",
		"vendor/**/*.go":  "vendor/lib/lib.go",
		"main.go":         "main.go",
		"nowhere/**/*.go": "No files found: there is no folder nowhere.",
	} {
		testenv.Equal(t, pattern, m.call("Glob", `{"pattern":%q}`, pattern), want)
	}
}

func TestSearchingAFolderThatIsNoRepository(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, "long.txt", strings.Repeat("a", 5000)+"needle"+strings.Repeat("b", 5000))
	for i := range 450 {
		testenv.Write(t, dir, fmt.Sprintf("sub/%03d.md", i), "note")
	}
	m := modelIn(t, dir)
	testenv.Contains(t, m.call("Glob", `{"pattern":"**/*.md"}`), "sub/199.md\n[There is more")
	listed := m.allPages("Glob", `{"pattern":"**/*.md","offset":%d}`, 0, 30_000)
	testenv.Equal(t, "files", strings.Count(listed, "sub/"), 450)
	found := m.call("Grep", `{"pattern":"needle"}`)
	testenv.Contains(t, found, "long.txt:1:…aaa", "aneedleb")
	testenv.Equal(t, "the line is cut", len(found) < 600, true)
}

func TestARepositoryThatTheModelHasWrittenIsNotUsed(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "a.txt", "a")
	testenv.Write(t, dir, "fake/HEAD", "ref: refs/heads/main\n", "fake/objects/x", "", "fake/refs/x", "",
		"fake/config", "[broken")
	m := modelIn(t, dir, "Glob", "Grep", "Bash(git status *)")
	testenv.Equal(t, "files", m.call("Glob", `{"pattern":"fake/*"}`), "fake/HEAD\nfake/config")
	testenv.Equal(t, "lines", m.call("Grep", `{"pattern":"broken","path":"fake"}`), "fake/config:1:[broken")
	m.isDenied("Bash", `{"command":"cd fake/refs && git status"}`)
}

func TestGitsChoiceOfFilesLosesNoMatch(t *testing.T) {
	t.Parallel()
	contents := []string{
		"ab", "AB", "abc", "a c", "bc", "é", "É", "aÉb", "c", "cab", "a.b", "aab", "a\tb", "-e",
		"a]b", "^-", "a{b}", "aaaaaaaaaab", "a\\b",
	}
	dir := t.TempDir()
	for i, content := range contents {
		testenv.Write(t, dir, fmt.Sprintf("%02d", i), content+"\n")
	}
	m := modelIn(t, dir)
	parts := []string{
		"a", "b", "ab", "c", "é", "É", "|", "(?i)", "?", "*", "+", "{0,2}", "(a|bc)", "(ab)", "(|c)", ".", `\.`,
		"[ab]", "[aA]", "^", "$", `\b`, `\t`, `\n`, " ", "-e",
		"[^a]", `\W`, `\s`, `\S`, `[\]a]`, `[\^-]`, `[^\]^-]`, "[éb]", `\]`, `\{`, `\}`, `\\`, "{2}", "{9,}", "(?i:b)",
	}
	rapid.Check(t, func(r *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5).Draw(r, "parts"), "")
		re, err := regexp.Compile(pattern)
		if err != nil {
			r.Skip()
		}
		var want []string
		for i, content := range slices.All(contents) {
			if re.MatchString(content) {
				want = append(want, fmt.Sprintf("%02d", i))
			}
		}
		got := m.call("Grep", `{"pattern":%q,"output_mode":"files_with_matches"}`, pattern)
		if got != cmp.Or(strings.Join(want, "\n"), "No matches found.") {
			r.Fatalf("%q finds %q, want %q", pattern, got, want)
		}
	})
}

// BenchmarkGrep compares Grep with "git grep" in a repository of 50,000 files of 2 KB.
func BenchmarkGrep(b *testing.B) {
	dir := testenv.Repo(b)
	filler := strings.Repeat("\tif err := step(ctx, value); err != nil {\n", 48)
	for i := range 50_000 {
		name := fmt.Sprintf("p%d/s%d/f%d.go", i%50, i%1000/50, i)
		testenv.Write(b, dir, name, fmt.Sprintf("%sfunc Name%d() {}\n", filler, i))
	}
	testenv.Git(b, dir, "add", ".")
	m := modelIn(b, dir)
	for _, c := range []struct{ name, pattern, gitFlags string }{
		{"word", "Name4242", "-nE"},
		{"any-case", "name4242", "-nEi"},
		{"word-in-every-file", `func Name[0-9]*4242\(`, "-nE"},
		{"no-word", "[0-3][0-3][0-3][7-9][7-9][(][)]", "-nE"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, gits time.Duration
			for b.Loop() {
				start := time.Now()
				found := m.call("Grep", `{"pattern":%q,"-i":%t,"head_limit":1000}`, c.pattern, c.gitFlags == "-nEi")
				ours += time.Since(start)
				start = time.Now()
				want := testenv.Git(b, dir, "grep", c.gitFlags, c.pattern)
				gits += time.Since(start)
				testenv.Equal(b, "the lines", found, want)
			}
			b.ReportMetric(float64(ours)/float64(gits), "x-git-grep")
		})
	}
}
