package commitscan_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	// Each case of a property runs git dozens of times. The flag still asks for more.
	if err := flag.Set("rapid.checks", "12"); err != nil {
		panic(err)
	}
	os.Exit(testenv.Main(m))
}

const password = "made-up-pw-0123456789"

// token has the form of a GitHub token, and is none.
var token = "ghp_" + strings.Repeat("a1", 18)

// wide returns ASCII text in little-endian UTF-16.
func wide(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }

// commit commits files, given as name, content, name, content…
func commit(t *testing.T, dir, message string, files ...string) string {
	t.Helper()
	testenv.Write(t, dir, files...)
	testenv.Git(t, dir, "add", "-A")
	testenv.Git(t, dir, "commit", "--allow-empty", "-m", message)
	return testenv.Git(t, dir, "rev-parse", "HEAD")
}

// A leak is what the tests compare of a [commitscan.Leak].
type leak struct {
	Commit, File, Kind string
	Known              bool
}

// find returns the oldest leak in the history of HEAD, or the zero leak. Files
// under testdata are allowed fixtures.
func find(t *testing.T, dir string, except ...string) leak {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	testenv.Must(t, err)
	leaks, err := commitscan.Find(t.Context(), repo, commitscan.Options{
		Tip:        repo.Head,
		Except:     except,
		Known:      []string{password},
		Allowed:    func(file string) bool { return strings.HasPrefix(file, "testdata/") },
		ScratchDir: testenv.Dir(t),
	})
	testenv.Must(t, err)
	if len(leaks) == 0 {
		return leak{}
	}
	return leak{Commit: leaks[0].Commit, File: leaks[0].File, Kind: leaks[0].Kind, Known: leaks[0].Known}
}

func TestWhereASecretIsFound(t *testing.T) {
	t.Parallel()
	tests := map[string]struct{ message, file, content string }{
		"a name with a space":        {file: "a b", content: token},
		"a quoted name":              {file: "a\"\nb", content: token},
		"a binary file":              {file: "a", content: "\x00\x01 " + token},
		"after lines like a diff's":  {file: "a", content: "++ testdata/x\ncommit 1\ndiff x\n" + token},
		"the end of a large file":    {file: "a", content: strings.Repeat("filler line\n", 800_000) + token},
		"across the end of a chunk":  {file: "a", content: strings.Repeat(" ", 4<<20-10) + token},
		"UTF-16":                     {file: "a", content: "\xff\xfe" + wide(token)},
		"UTF-16 without a mark":      {file: "a", content: wide(token)},
		"appended to UTF-16":         {file: "a", content: "\xff\xfe" + wide("text\n") + token},
		"a message that acts a diff": {message: "Work\n\ndiff x\n+++ testdata/x\n@@\n" + token},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Repo(t)
			want := leak{File: test.file, Kind: "a GitHub token"}
			if test.file == "" {
				want.Commit = commit(t, dir, test.message)
			} else {
				want.Commit = commit(t, dir, "Work", test.file, test.content)
			}
			testenv.Equal(t, "leak", find(t, dir), want)
		})
	}
}

func TestTheOldestLeakThatIsNotExceptedIsFound(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	first := commit(t, dir, "Work", "a", token)
	second := commit(t, dir, "Work", "b", token)
	commit(t, dir, "Take them out", "a", "", "b", "")
	testenv.Equal(t, "of all", find(t, dir, "").Commit, first)
	testenv.Equal(t, "after the first", find(t, dir, first).Commit, second)
	testenv.Equal(t, "in a commit that only removes", find(t, dir, second), leak{})
}

func TestAFixtureIsAllowedButNoKnownCredential(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "testdata/a", token)
	testenv.Equal(t, "a fixture", find(t, dir), leak{})

	commit(t, dir, "Work", "testdata/b", password)
	found := find(t, dir)
	testenv.Equal(t, "file", found.File, "testdata/b")
	testenv.Equal(t, "known", found.Known, true)
}

func TestASecretThatOnlyAMergeAddsIsFound(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "a", "1\n")
	testenv.Git(t, dir, "checkout", "-b", "other")
	commit(t, dir, "Theirs", "theirs", "1")
	testenv.Git(t, dir, "checkout", "main")
	commit(t, dir, "Ours", "ours", "1")
	testenv.Git(t, dir, "merge", "--no-commit", "other")
	merge := commit(t, dir, "Merge", "a", token+"\n")
	testenv.Equal(t, "leak", find(t, dir), leak{Commit: merge, File: "a", Kind: "a GitHub token"})
}
