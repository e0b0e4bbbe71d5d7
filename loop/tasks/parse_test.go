package tasks

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

func TestATaskAsPeopleWriteIt(t *testing.T) {
	for want, spellings := range map[string][]string{
		`"Fix it" "" 0 []`: {
			"Fix it", "\n\n# Fix it\n\nSoon.", "---\n---\nFix it", "---\ntags: [x]\nafter:\n---\n## Fix it",
			"---\ntitle: Fix it\n---", "---\nFix it\n---\nThat was a rule.",
		},
		`"Fix it" "app" 999 [a 007]`: {
			"---\nrepo: app\npriority: 1\nafter: [a, 007]\n---\nFix it",
			"\n--- \nRepo: 'app'\nPRIORITY: P1\nAfter: a, 007\n--- \n\nFix it",
			"---\nrepo:\u00a0app\npriority: Urgent\nafter:\n  - tasks/a.md\n  - 007.MD\n...\nFix it",
		},
	} {
		for _, content := range spellings {
			task := parseTask("id", content)
			testenv.Must(t, task.Err)
			got := fmt.Sprintf("%q %q %d %v", task.Title, task.Repo, task.Priority, task.After)
			testenv.Equal(t, content, got, want)
		}
	}
	for content, want := range map[string]string{
		"---\npriority: soon\n---\nFix it":  "use urgent, high",
		"---\ndepends_on: a\n---\nFix it":   `call that "after"`,
		"---\ntitle: Fix: it\n---\nFix it":  "quotes around",
		"---\npriority = 1\n---\nFix it":    "key: value",
		"---\nafter: a\n\n# Fix it\nSoon.":  "has no end",
		"+++\nafter = ['a']\n+++\n# Fix it": "key: value",
	} {
		testenv.Fails(t, parseTask("id", content).Err, want)
	}
}

func TestADraftIsReadBackAsItWasGiven(t *testing.T) {
	word := rapid.StringMatching(`[a-z0-9][a-z0-9#:-]{0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		draft := Draft{
			Title: "A " + rapid.String().Draw(t, "title"),
			Text:  rapid.SampledFrom([]string{"", "---\nafter: x\n---", "Plain."}).Draw(t, "text"),
			Repo:  word.Draw(t, "repo"),
			After: rapid.SliceOfN(word, 0, 3).Draw(t, "after"),
		}
		content, err := draft.format("")
		if err != nil {
			t.Fatal(err)
		}
		task := parseTask("id", content)
		if task.Err != nil || task.Repo != draft.Repo || !slices.Equal(task.After, draft.After) {
			t.Fatalf("%q was read as %+v", content, task)
		}
		if !strings.HasSuffix(task.Text, draft.Text) || task.Title != text.Line(task.Title, maxTitle) {
			t.Fatalf("%q was read as %+v", content, task)
		}
	})
}

func TestAnyIDGivesABranchThatGitTakes(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		".", "..", ".lock", "-", "/", " ", "@{", "é", "a", "\x00", "*", strings.Repeat("x", 18),
	})
	rapid.Check(t, func(t *rapid.T) {
		id := strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "id"), "")
		branch := usualBranch(id, id)
		err := exec.Command("git", "check-ref-format", "refs/heads/"+branch).Run()
		if err != nil || strings.Count(branch, "/") != 1 {
			t.Fatalf("%q gives %q: %v", id, branch, err)
		}
	})
}

func TestOnlyAClearApprovalCounts(t *testing.T) {
	for answer, isApproval := range map[string]bool{
		"**APPROVED**":                      true,
		"Looks good to me.\n":               true,
		"I have read it all.\n\nApproved.":  true,
		"Looks good.\nBut a.txt has a bug.": false,
		"Bugs: a.txt\n\nOther:\nNone":       false,
	} {
		testenv.Equal(t, answer, findingsIn(answer) == "", isApproval)
	}
}
