package linearapi_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const (
	oldID = "7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"
	newID = "b03db9c4-c090-4d20-bcc5-5ad07aa92133"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func repliedFile(t *testing.T, content string) string {
	return filepath.Join(testenv.Dir(t, "replied.json", content), "replied.json")
}

// markReplied takes no lock, since the test is the only writer.
func markReplied(t *testing.T, path, id string) error {
	t.Helper()
	_, err := linearapi.RepliedLock(path)
	testenv.Must(t, err)
	return linearapi.MarkReplied(path, id)
}

func TestEachFormOfTheRepliedFileIsReadAndKept(t *testing.T) {
	cases := map[string]struct {
		content   string
		malformed string
		marked    string // without white space
	}{
		"a bare list": {
			content: `["` + oldID + `"]`,
			marked:  `["` + oldID + `","` + newID + `"]`,
		},
		"from another editor": {
			content: "\ufeff[\r\n\"" + strings.ToUpper(oldID) + "\"]",
			marked:  `["` + strings.ToUpper(oldID) + `","` + newID + `"]`,
		},
		"an object": {
			content: `{"note": "mine", "none": null, "replied": ["` + oldID + `"]}`,
			marked:  `{"none":null,"note":"mine","replied":["` + oldID + `","` + newID + `"]}`,
		},
		"items that are no ids": {
			content:   `["4f2", 7, "` + oldID + `"]`,
			malformed: `"4f2" 7`,
			marked:    `["4f2",7,"` + oldID + `","` + newID + `"]`,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			path := repliedFile(t, c.content)

			replied, err := linearapi.ReadReplied(path)
			testenv.Must(t, err)
			testenv.Equal(t, "ids", fmt.Sprint(slices.Collect(maps.Keys(replied.IDs))), "["+oldID+"]")
			testenv.Equal(t, "malformed", strings.Join(replied.Malformed, " "), c.malformed)

			testenv.Must(t, markReplied(t, path, strings.ToUpper(newID)))
			testenv.Must(t, markReplied(t, path, newID))
			testenv.Equal(t, "the file", strings.Join(strings.Fields(testenv.Read(t, path)), ""), c.marked)
		})
	}
}

func TestADamagedRepliedFileIsLeftAlone(t *testing.T) {
	errorByContent := map[string]string{
		``:                   "unexpected end",
		`["` + oldID + `",`:  "unexpected end",
		`{"replied": [`:      "unexpected end",
		`"text"`:             "cannot unmarshal",
		`null`:               "it holds 0 lists",
		`{"note": "mine"}`:   "it holds 0 lists",
		`{"a": [], "b": []}`: "it holds 2 lists",
	}
	for content, want := range errorByContent {
		path := repliedFile(t, content)
		_, err := linearapi.ReadReplied(path)
		testenv.Fails(t, err, path, want, "fix it, or restore it from git")
		testenv.Fails(t, markReplied(t, path, newID), want)
		testenv.Equal(t, "the file", testenv.Read(t, path), content)
	}
}

func TestTheFirstMarkMakesOnlyTheListVisibleToGit(t *testing.T) {
	repo := testenv.Repo(t)
	path := filepath.Join(repo, linearapi.DefaultRepliedFile)
	replied, err := linearapi.ReadReplied(path)
	testenv.Must(t, err)
	testenv.Equal(t, "ids", len(replied.IDs), 0)

	testenv.Must(t, markReplied(t, path, newID))

	testenv.Equal(t, "the file", testenv.Read(t, path), "[\n  \""+newID+"\"\n]\n")
	testenv.Equal(t, "status", testenv.Git(t, repo, "status", "--short", "-uall"), "?? memory/replied-comments.json")
}

func TestAMarkKeepsTheFilesPermissions(t *testing.T) {
	path := repliedFile(t, "[]")
	testenv.Must(t, os.Chmod(path, 0o600))

	testenv.Must(t, markReplied(t, path, newID))

	info, err := os.Stat(path)
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode(), 0o600)
}

func TestOnlyAWholeIDIsMarked(t *testing.T) {
	path := repliedFile(t, "[]")
	testenv.Fails(t, markReplied(t, path, newID[:8]), "give the whole UUID")
	testenv.Equal(t, "the file", testenv.Read(t, path), "[]")
}
