package tasks_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
	"github.com/boucle-go/boucle/loop/tasks"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

// A rig is the agent "keeper", and a person who reviews its branches in the repository app.
type rig struct {
	*agenttest.Rig
	t *testing.T
	// remote is bare, and person is the person's clone of it.
	remote, person string
	// log is a file to which the setup and verify lines add their names.
	log string
}

// newRig makes an agent with those keys in [tasks] and in its [[repos]] table, and those files.
func newRig(t *testing.T, tasksKeys, repoKeys string, files ...string) *rig {
	t.Helper()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "-q", "--bare", "-b", "main", "--template=")
	return newRigAt(t, remote, remote, tasksKeys, repoKeys, files...)
}

// newRigAt is newRig for a remote that the agent reaches by url.
func newRigAt(t *testing.T, remote, url, tasksKeys, repoKeys string, files ...string) *rig {
	t.Helper()
	r := &rig{t: t, remote: remote, log: filepath.Join(testenv.Dir(t, "log", ""), "log")}
	r.person = testenv.Repo(t, "list.txt", tenLines, ".gitignore", "*.local\n")
	r.git("remote", "add", "origin", remote)
	r.git("push", "-q", "-u", "origin", "main")
	config := fmt.Sprintf("[agent]\nname = 'keeper'\n[tasks]\n%s\n[[repos]]\nname = 'app'\nurl = %q\n"+
		"strategy = 'per-task'\n%s\n", tasksKeys, url, strings.ReplaceAll(repoKeys, "LOG", r.log))
	r.Rig = agenttest.New(t, config, files...)
	return r
}

// newPlainRig makes an agent whose tasks have no branch.
func newPlainRig(t *testing.T, config string, files ...string) *rig {
	t.Helper()
	return &rig{t: t, Rig: agenttest.New(t, "[tasks]\n"+config, files...)}
}

// git runs git as the person.
func (r *rig) git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.person, args...)
}

func (r *rig) onRemote(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.remote, args...)
}

func branchOf(id string) string { return "boucle/keeper-" + id }

func (r *rig) branches() string {
	names := r.onRemote("for-each-ref", "--format=%(refname:short)", "refs/heads/boucle")
	return strings.Join(strings.Fields(names), " ")
}

// commitTo has the person push files to a branch.
func (r *rig) commitTo(branch string, files ...string) {
	r.t.Helper()
	r.git("fetch", "-q")
	r.git("checkout", "-q", "-B", branch, "origin/"+branch)
	testenv.Write(r.t, r.person, files...)
	r.git("add", "-A")
	r.git("commit", "-q", "-m", "A person's change")
	r.git("push", "-q", "origin", branch)
}

// merge has the person take a task's branch into main, by "merge", "squash" or "rebase".
func (r *rig) merge(id, how string) {
	r.t.Helper()
	r.git("fetch", "-q")
	r.git("checkout", "-q", "-B", "main", "origin/main")
	switch branch := "origin/" + branchOf(id); how {
	case "merge":
		r.git("merge", "-q", "--no-ff", "--no-edit", branch)
	case "squash":
		r.git("merge", "-q", "--squash", branch)
		r.git("commit", "-q", "-m", "Squashed")
	case "rebase":
		r.git("rebase", "-q", "--force-rebase", "main", branch)
	}
	r.git("push", "-q", "origin", "HEAD:main")
}

func (r *rig) show(id string) tasks.Details {
	r.t.Helper()
	details, err := r.Open().ShowTask(r.t.Context(), id)
	testenv.Must(r.t, err)
	return details
}

// expect checks the list of tasks, which is given as "ID:STATE ID:STATE", in any order.
func (r *rig) expect(want string) {
	r.t.Helper()
	all, err := r.Open().ListTasks(r.t.Context())
	testenv.Must(r.t, err)
	var got []string
	for _, status := range all {
		got = append(got, status.ID+":"+string(status.State))
	}
	slices.Sort(got)
	testenv.Equal(r.t, "the tasks", strings.Join(got, " "), want)
}

// work runs an iteration that has to be on that task, and end well.
func (r *rig) work(id string, step looptest.Step) *boucle.Iteration {
	r.t.Helper()
	it := r.Run("ok", step)
	testenv.Equal(r.t, "the iteration's task", it.Task, id)
	return it
}

// idle runs an iteration in which no model may be called.
func (r *rig) idle() *boucle.Iteration {
	r.t.Helper()
	calls := len(r.Model.Requests())
	it := r.Run("skipped idle")
	testenv.Equal(r.t, "the calls of an idle run", len(r.Model.Requests())-calls, 0)
	return it
}

// answer answers the one open question of a task.
func (r *rig) answer(id, words string) {
	r.t.Helper()
	items, err := r.Open().Waiting(r.t.Context())
	testenv.Must(r.t, err)
	for _, item := range items {
		if item.Task == id {
			_, err := r.Open().Answer(r.t.Context(), item.ID, words)
			testenv.Must(r.t, err)
			return
		}
	}
	r.t.Fatalf("no question waits for %s: %+v", id, items)
}

// finishes returns a step that writes files, and calls task_done.
func finishes(files ...string) looptest.Step {
	step := agenttest.Writes(files...)
	step.Calls = []looptest.Call{{Tool: "task_done", Args: `{"title":"Trim the wick","summary":"It smoked."}`}}
	return step
}

func asks(question string) looptest.Step {
	return agenttest.Calls("ask", fmt.Sprintf(`{"question":%q}`, question))
}

// with returns step, which then also calls do in the folder that the model starts in.
func with(step looptest.Step, do func(dir string)) looptest.Step {
	step.Do = func(_ context.Context, req boucle.Request) error {
		do(req.Dir)
		return nil
	}
	return step
}

// withLine returns tenLines with one of them replaced.
func withLine(old, words string) string {
	return strings.Replace(tenLines, "\n"+old+"\n", "\n"+words+"\n", 1)
}

func problemsOf(it *boucle.Iteration) string {
	var texts []string
	for _, problem := range it.Problems {
		texts = append(texts, problem.Text)
	}
	return strings.Join(texts, "\n")
}
