package hooks_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// diary returns about 8 KB of text on a subject.
func diary(subject string) string {
	var b strings.Builder
	for i := range 400 {
		fmt.Fprintf(&b, "%s %d was watered\n", subject, i)
	}
	return b.String()
}

// gardenFiles are an agent's goals and memory, in a folder of its repository.
func gardenFiles(folder string) []string {
	files := []string{
		"goals/01-weed.md", "Weed the north bed.\n",
		"goals/02-prune.md", "Prune the pear tree before March.\n",
		"memory/HOT.md", diary("bed"),
		"memory/COLD.md", diary("pot"),
		"memory/plan.png", "\x89PNG",
		"memory/knowledge/roses.md", "---\nid: roses\n---\nRoses like clay.\n",
		"memory/knowledge/frost.md", "---\nid: frost\nconfidence: 0.1\n---\nThe last frost comes in June.\n",
		"memory/knowledge/it's [a] *.md", "Slugs come out after rain.\n",
		"memory/knowledge/shed.md", "The key to the shed is under the stone.\n",
	}
	for i := 0; i < len(files); i += 2 {
		files[i] = filepath.Join(folder, files[i])
	}
	return files
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v: %s", script, err, out)
	}
}

// lossesIn returns the texts of the problems that Loss has raised.
func lossesIn(it *boucle.Iteration) string {
	var texts []string
	for _, problem := range it.Problems {
		if problem.Source == "loss" {
			texts = append(texts, problem.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// follow runs the command that a problem gives, as it is printed, from another folder.
func follow(t *testing.T, problem string) {
	t.Helper()
	parts := strings.Split(problem, "`")
	if len(parts) != 3 {
		t.Fatalf("want one command in %q", problem)
	}
	shell(t, testenv.Dir(t), parts[1])
}

func TestALossIsReportedWithACommandThatRestoresIt(t *testing.T) {
	tests := []struct{ name, script, want string }{
		{"state cut", "echo done >memory/HOT.md", "memory/HOT.md was cut from 7890 to 5 bytes"},
		{"state deleted", "rm memory/HOT.md", "memory/HOT.md was deleted"},
		{"state cut, its words reused", "xargs -n1 <memory/COLD.md | sort >a.md; : >memory/HOT.md", "HOT.md"},
		{"cold memory cut", "echo old >memory/COLD.md", "memory/COLD.md was cut"},
		{"everything", "rm -r goals memory", "goals/01-weed.md was deleted"},
		{"all goals blanked", "for f in goals/*; do echo >$f; done", "goals/02-prune.md was cut"},
		{"several entries", "cd memory/knowledge; rm roses.md frost.md it*", "it's [a] *.md was deleted"},
		{"entries emptied", `for f in memory/knowledge/*; do printf -- '---\nid: x\n---\n' >"$f"; done`, "was cut"},
		{"committed by the model", "echo done >memory/HOT.md; git commit -qam Tidy", "HOT.md was cut"},
		{"in an earlier commit", "git rm -qr goals; git commit -qm A; git commit -q --allow-empty -m B", "goals"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			top := testenv.Repo(t, gardenFiles("Ada's agent")...)
			dir := filepath.Join(top, "Ada's agent")
			before := testenv.Git(t, dir, "rev-parse", "HEAD")

			it := newHandMade(t, dir, &hooks.Loss{}).run("ok", do(func() { shell(t, dir, test.script) }))

			testenv.Contains(t, lossesIn(it), test.want, before[:12])
			follow(t, lossesIn(it))
			testenv.Git(t, dir, "add", "-A")
			missing := testenv.Git(t, dir, "diff", "--cached", before, "--", "goals", "memory")
			testenv.Equal(t, "not restored", missing, "")
		})
	}
}

func TestHousekeepingIsNoLoss(t *testing.T) {
	summary := strings.Repeat("All beds are watered, and the pear tree is next. ", 5)
	for name, script := range map[string]string{
		"a tidy state":           "echo '" + summary + "' >memory/HOT.md",
		"state moved to cold":    "fmt memory/HOT.md >>memory/COLD.md; echo idle >memory/HOT.md",
		"a goal deleted":         "rm goals/01-weed.md",
		"a goal marked done":     "echo Done. >goals/01-weed.md",
		"goals rewritten, filed": "mkdir goals/done; cd goals; for f in *.md; do echo Done >done/$f; rm $f; done",
		"entries archived":       "mv memory/knowledge memory/archive",
		"entries renamed":        `cd memory/knowledge; for f in *; do echo Seen. >>"$f"; mv "$f" "new-$f"; done`,
		"entries merged":         "cd memory/knowledge; cat * >../all; rm *; mv ../all all.md",
		"an entry deleted":       "rm memory/knowledge/frost.md",
		"an attachment deleted":  "rm memory/plan.png",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Repo(t, gardenFiles("")...)
			it := newHandMade(t, dir, &hooks.Loss{}).run("ok", do(func() { shell(t, dir, script) }))
			testenv.Equal(t, "changes", len(it.Changes), 1)
			testenv.Equal(t, "losses", lossesIn(it), "")
		})
	}
}

func TestTheMemoryToolsLoseNothing(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", gardenFiles("")...)
	r.Run("ok", do(func() {
		memory := r.Open().Memory
		for _, id := range []string{"roses", "shed", "frost"} {
			_, err := memory.Forget(t.Context(), id)
			testenv.Must(t, err)
		}
	}))
	testenv.Absent(t, r.Dir, "memory/knowledge/roses.md")
	r.Alerted()
}

func TestRestoringMemoryLeavesAFinishedGoalFinished(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, gardenFiles("")...)
	model := do(func() { shell(t, dir, "rm goals/01-weed.md memory/HOT.md") })
	follow(t, lossesIn(newHandMade(t, dir, &hooks.Loss{}).run("ok", model)))
	testenv.Equal(t, "state", testenv.Read(t, dir, "memory/HOT.md"), diary("bed"))
	testenv.Absent(t, dir, "goals/01-weed.md")
}

func TestManyLostFilesFitInOneAlert(t *testing.T) {
	t.Parallel()
	files := []string{"notes/knowledge/line\nbreak `id`.md", "An odd name."}
	for i := range 150 {
		files = append(files, fmt.Sprintf("notes/knowledge/%d.md", i), fmt.Sprint("Fact ", i))
	}
	r := agenttest.New(t, "[memory]\ndir = 'notes'", files...)

	it := r.Run("ok", do(func() { shell(t, r.Dir, "rm -r notes") }))

	r.Alerted("needs you (loss)", "and 143 more", "restore")
	follow(t, lossesIn(it))
	restored, err := os.ReadDir(filepath.Join(r.Dir, "notes/knowledge"))
	testenv.Must(t, err)
	testenv.Equal(t, "entries", len(restored), 151)
}

func TestNoCallIsMadeOnceTheGoalsAreGone(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", gardenFiles("")...)
	wipe := do(func() { shell(t, r.Dir, "rm -r goals") })
	lost := lossesIn(r.Run("ok", wipe))
	r.Alerted("needs you (loss)", "goals/01-weed.md was deleted")

	r.Run("skipped idle")
	r.Alerted("no goals left", "boucle resume")
	r.Run("skipped idle")
	r.Alerted()

	follow(t, lost)
	testenv.Equal(t, "losses", lossesIn(r.Run("ok")), "")
	testenv.Contains(t, r.Model.Prompt(), "Weed the north bed")

	r.Run("ok", wipe)
	r.Run("skipped idle")
	testenv.Must(t, r.Open().Resume(t.Context()))
	testenv.Equal(t, "losses", lossesIn(r.Run("ok")), "")
}

func TestAnAgentWithoutGoalFilesKeepsWorking(t *testing.T) {
	t.Parallel()
	never := newHandMade(t, testenv.Repo(t, "notes.md", "Hello."), &hooks.Loss{})
	never.run("ok")
	testenv.Equal(t, "losses", lossesIn(never.run("ok")), "")

	tracked := newHandMade(t, testenv.Repo(t, "GOALS.md", "Weed."), &hooks.Loss{HasOtherWork: true})
	tracked.run("ok", do(func() { shell(t, tracked.Dir, "mv GOALS.md done.md") }))
	testenv.Contains(t, lossesIn(tracked.run("ok")), "no goals left")
}
