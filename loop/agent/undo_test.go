package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

// A workshop is an agent that shares a second repository, app, with a person.
type workshop struct {
	*agenttest.Rig
	t           *testing.T
	app, remote string
}

func newWorkshop(t *testing.T) *workshop {
	t.Helper()
	w := &workshop{t: t, remote: testenv.Dir(t)}
	w.app = testenv.Repo(t, "list.txt", tenLines, "mine.txt", "Mine.\n", ".gitignore", "*.local\n")
	testenv.Git(t, w.remote, "init", "--bare")
	w.git("branch", "side")
	config := fmt.Sprintf("[[repos]]\nname = 'app'\npath = %q\nurl = %q\nedit = true\n", w.app, w.remote)
	w.Rig = agenttest.New(t, config, "memory/HOT.md", "At the start.\n")
	return w
}

func (w *workshop) git(args ...string) string {
	w.t.Helper()
	return testenv.Git(w.t, w.app, args...)
}

// edits returns a step that rewrites the state file, and writes files in app.
func (w *workshop) edits(state string, files ...string) looptest.Step {
	step := agenttest.Writes("memory/HOT.md", state)
	step.Do = func(context.Context, boucle.Request) error {
		testenv.Write(w.t, w.app, files...)
		return nil
	}
	return step
}

func (w *workshop) undo(ref string, keep ...string) (agent.UndoResult, error) {
	return w.Open().Undo(w.t.Context(), ref, agent.UndoOptions{Why: "It was right before.", Keep: keep})
}

// snapshot returns all that an undo which changes nothing has to leave as it is.
func (w *workshop) snapshot() string {
	w.t.Helper()
	messages := w.Open().Status(w.t.Context()).Messages
	return fmt.Sprint(w.Git("rev-parse", "HEAD"), w.Git("status", "--short"), messages,
		w.git("for-each-ref"), w.git("status", "--short"), w.git("diff", "HEAD"))
}

func TestUndoRevertsEveryWorkTreeAndNothingOfAPersons(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	step := w.edits("Rewrote the list.\n")
	step.Do = func(context.Context, boucle.Request) error {
		testenv.Write(t, w.app, "theirs.txt", "A person's, during the call.")
		w.git("add", "theirs.txt")
		w.git("commit", "-m", "Theirs")
		testenv.Write(t, w.app, "list.txt", strings.Replace(tenLines, "1\n", "one\n", 1), "new/file.txt", "New.")
		return nil
	}
	bad := w.Run("ok", step)
	testenv.Equal(t, "work trees with a commit", len(bad.Changes), 2)

	testenv.Write(t, w.app, "list.txt", strings.Replace(testenv.Read(t, w.app, "list.txt"), "10\n", "ten\n", 1))
	w.git("commit", "-am", "Later, in the same file")
	testenv.Write(t, w.app, "mine.txt", "Unstaged.", "staged.txt", "Staged.", "draft.txt", "Untracked.")
	w.git("add", "staged.txt")
	uncommitted := w.git("status", "--short")

	result, err := w.undo("last")
	testenv.Must(t, err)
	testenv.Equal(t, "iteration", result.Iteration, bad.ID)
	testenv.Equal(t, "reverted in app", fmt.Sprint(result.Reverts[1].Paths), "[list.txt new/file.txt]")
	testenv.Equal(t, "the list", testenv.Read(t, w.app, "list.txt"), strings.Replace(tenLines, "10\n", "ten\n", 1))
	testenv.Equal(t, "the state", testenv.Read(t, w.Dir, "memory/HOT.md"), "At the start.\n")
	testenv.Equal(t, "theirs", testenv.Exists(t, w.app, "theirs.txt"), true)
	testenv.Equal(t, "uncommitted", w.git("status", "--short"), uncommitted)
	testenv.Contains(t, w.git("log", "-1"), "Undo iteration "+bad.ID, "It was right before.", "This reverts commit")

	_, err = w.undo(bad.Changes[1].Commit[:7])
	testenv.Fails(t, err, bad.ID, "undone already")

	w.Run("ok")
	testenv.Contains(t, w.Model.Prompt(),
		"Message from your operator", "undone iteration "+bad.ID, "It was right before.", "Reverted in app: list.txt")
	testenv.Equal(t, "the remote", testenv.Git(t, w.remote, "rev-parse", "main"), w.git("rev-parse", "HEAD"))
}

func TestUndoChangesNothingOnAConflict(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		person func(w *workshop)
		want   string
	}{
		"a later commit": {want: "list.txt", person: func(w *workshop) {
			testenv.Write(w.t, w.app, "list.txt", "Quite another.\n")
			w.git("commit", "-am", "Later")
		}},
		"an uncommitted edit": {want: "not committed: list.txt", person: func(w *workshop) {
			testenv.Write(w.t, w.app, "list.txt", "The model's.\nAnd mine.\n")
		}},
		"a rename": {want: "new.txt", person: func(w *workshop) {
			w.git("mv", "new.txt", "moved.txt")
			w.git("commit", "-m", "Moved")
		}},
		"another branch": {want: "side", person: func(w *workshop) { w.git("switch", "side") }},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t)
			w.Run("ok", w.edits("Worked.\n", "list.txt", "The model's.\n", "new.txt", tenLines))
			c.person(w)
			before := w.snapshot()
			_, err := w.undo("last")
			testenv.Fails(t, err, c.want)
			testenv.Equal(t, "after the refusal", w.snapshot(), before)
		})
	}
}

func TestUndoOverwritesNoIgnoredFile(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	testenv.Write(t, w.app, "settings.local", "Tracked once.")
	w.git("add", "-f", "settings.local")
	w.git("commit", "-m", "Settings")
	w.Run("ok", looptest.Step{Do: func(context.Context, boucle.Request) error {
		return os.Remove(filepath.Join(w.app, "settings.local"))
	}})
	testenv.Write(t, w.app, "settings.local", "A person's own.")
	_, err := w.undo("last")
	testenv.Fails(t, err, "settings.local")
	testenv.Equal(t, "the file", testenv.Read(t, w.app, "settings.local"), "A person's own.")
}

func TestUndoOfAnEarlierIterationCanKeepFiles(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	first := w.Run("ok", w.edits("The first.\n", "first.txt", "First."))
	w.Run("ok", w.edits("The second.\n", "second.txt", "Second."))

	_, err := w.undo(first.ID)
	testenv.Fails(t, err, "memory/HOT.md", "--keep")
	testenv.Equal(t, "is a conflict", errors.Is(err, loop.ErrConflict), true)
	before := w.snapshot()
	_, err = w.undo("last", "memroy")
	testenv.Fails(t, err, `"memroy"`, "memory/HOT.md")
	_, err = w.undo("last", "memory", "*.txt")
	testenv.Fails(t, err, "was to be kept")
	testenv.Equal(t, "after the refusals", w.snapshot(), before)

	result, err := w.undo(first.ID, "memory")
	testenv.Must(t, err)
	testenv.Equal(t, "kept", fmt.Sprint(result.Kept), "map[agent:[memory/HOT.md]]")
	testenv.Equal(t, "files", w.git("ls-files", "first.txt", "second.txt"), "second.txt")
	w.Run("ok")
	testenv.Contains(t, w.Model.Prompt(), "Not reverted in agent", "memory/HOT.md", "The second.")
}

func TestUndoWithdrawsWhatWaitsAndListsWhatWentOut(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	var sent []string
	kind := func(name string) outbox.Kind {
		return outbox.KindFor(name, "Make a noise.", nil, func(context.Context, string, struct{}) (string, error) {
			sent = append(sent, name)
			return "Heard.", nil
		})
	}
	horn := kind("horn")
	horn.NeedsApproval = true
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = append(a.Outbox.Kinds, kind("bell"), horn) }
	step := agenttest.Calls("bell", "{}", "horn", "{}")
	step.Files = map[string]string{"noise.txt": "Loud."}
	r.Run("ok", step)

	result, err := r.Open().Undo(t.Context(), "last", agent.UndoOptions{})
	testenv.Must(t, err)
	testenv.Equal(t, "counts", fmt.Sprint(len(result.Irreversible), len(result.Withdrawn)), "1 1")
	testenv.Equal(t, "irreversible", result.Irreversible[0].Kind, "bell")
	items, err := r.Open().Waiting(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "waiting", len(items), 0)

	r.Run("ok")
	testenv.Equal(t, "sent", fmt.Sprint(sent), "[bell]")
	testenv.Absent(t, r.Dir, "noise.txt")
}

func TestAnIterationCanNeitherUndoNorStop(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	r.Run("ok", agenttest.Writes("work.txt", "Work."))
	r.Run("ok", looptest.Step{Do: func(ctx context.Context, _ boucle.Request) error {
		_, err := r.Open().Undo(ctx, "last", agent.UndoOptions{})
		testenv.Fails(t, err, "person")
		_, err = r.Open().Stop(ctx)
		testenv.Fails(t, err, "person")
		_, err = r.Open().Undo(t.Context(), "last", agent.UndoOptions{})
		testenv.Fails(t, err, "boucle stop")
		return nil
	}})
}
