package conflict_test

import (
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/conflict"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const (
	merge   = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n"
	example = "<<<<<<< HEAD\nfor\n=======\ninstance\n>>>>>>> other\n"
)

func TestTheCommitAndThePushFindTheSameMarkers(t *testing.T) {
	cases := map[string]struct {
		file, content string
		found         bool
	}{
		"a merge":                 {"a", "before\n" + merge + "after\n", true},
		"with CRLF":               {"a", strings.ReplaceAll(merge, "\n", "\r\n"), true},
		"with the base":           {"a", strings.Replace(merge, "=======", "||||||| base\nold\n=======", 1), true},
		"half resolved":           {"a", strings.Replace(merge, "=======\n", "", 1), true},
		"with no last newline":    {"a", strings.TrimSpace(merge), true},
		"after a very long line":  {"a", strings.Repeat("x", 1<<20) + "\n" + merge, true},
		"in an odd name":          {"-é *.txt", merge, true},
		"beside an older example": {"guide", example + merge, true},
		"an example that moved":   {"a", example, false},
		"an underlined heading":   {"a", "Heading\n=======\n", false},
		"a quoted e-mail":         {"a", ">>>>>>> she wrote\n", false},
		"indented":                {"a", " " + strings.ReplaceAll(merge, "\n", "\n "), false},
		"binary":                  {"a", "\x00\n" + merge, false},
		"exempt":                  {"a.fixture", merge, false},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Repo(t, "guide", example, ".gitattributes", "*.fixture conflict-marker-size=32\n")
			repo, err := git.Open(t.Context(), dir)
			testenv.Must(t, err)
			want := ""
			if c.found {
				want = c.file
			}

			testenv.Write(t, dir, c.file, c.content)
			onDisk, err := conflict.FindOnDisk(t.Context(), repo, []string{c.file}, repo.Head)
			testenv.Must(t, err)
			testenv.Equal(t, "on disk", strings.Join(onDisk, ", "), want)

			testenv.Git(t, dir, "add", "-A")
			testenv.Git(t, dir, "commit", "-m", "More")
			committed, err := conflict.Find(t.Context(), repo, "HEAD", repo.Head)
			testenv.Must(t, err)
			testenv.Equal(t, "committed", strings.Join(committed, ", "), want)
		})
	}
}
