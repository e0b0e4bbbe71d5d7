package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/tasks"
)

func (a *agent) task(id string) tasks.Details {
	a.t.Helper()
	return decode[tasks.Details](a.t, a.boucle("tasks", "show", "--json", id))
}

// withoutGoals leaves a only its tasks.
func (a *agent) withoutGoals() {
	a.t.Helper()
	testenv.Must(a.t, os.RemoveAll(a.dir+"/goals"))
}

func TestATaskIsKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	const model = `
cat > ~/prompt
echo work > work.txt
boucle tasks done --title 'Do the work' 'It is done.'
at model`
	const config = `
[alerts]
command = ['sh', '-c', 'at alert; cat >> ~/alerts']
[[repos]]
name = 'app'
url = %q
strategy = 'per-task'
setup = ['at setup; touch ready.local']
verify = ['test -e ready.local; touch litter; at verify']`
	for _, step := range []string{"git-fetch", "setup", "model", "verify", "git-push", "alert"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			app := testenv.Repo(t, ".gitignore", "*.local\n")
			a := scripted(t, model, fmt.Sprintf(config, app), "tasks/a.md", "Work.")
			a.withoutGoals()
			a.program("at", fmt.Sprintf("[ $1 = %s ] || exit 0\nWORK=~", step)+hangOnce)
			if subcommand, isGit := strings.CutPrefix(step, "git-"); isGit {
				const wrapper = `case " $* " in *" %s "*) at %s;; esac; exec %s "$@"`
				a.program("git", fmt.Sprintf(wrapper, subcommand, step, testenv.Program(t, "git")))
			}
			kill(t, a.start("stopped"))

			// Once the model has called the task finished, it is not called again.
			want := "skipped idle"
			if step == "git-fetch" || step == "setup" {
				want = "ok"
			}
			a.run(want)
			a.run("skipped idle")
			testenv.Equal(t, "its child is alive", testenv.Alive(t, a.home+"/child"), false)
			task := a.task("a")
			testenv.Equal(t, "its state", task.State, tasks.Review)
			testenv.Equal(t, "its files", testenv.Git(t, app, "diff", "--name-only", "main", task.Branch), "work.txt")
			testenv.Equal(t, "notices", strings.Count(testenv.Read(t, a.home, "alerts"), "It is done."), 1)
		})
	}
}

func TestAKilledModelsWorkInACheckoutIsGuardedAndKept(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	const model = `
if [ ! -e ~/stopped ]; then
	mkdir .claude; echo '{}' > .claude/settings.json
	rm "$BOUCLE_ROOT/tasks/a.md"
fi
WORK=.` + hangOnce + `
boucle tasks done 'It is done.'`
	app := testenv.Repo(t)
	a := scripted(t, model, fmt.Sprintf("[[repos]]\nurl = %q\nstrategy = 'per-task'", app), "tasks/a.md", "Work.")
	kill(t, a.start("stopped"))
	a.run("ok")
	task := a.task("a")
	testenv.Equal(t, "its state", task.State, tasks.Review)
	testenv.Equal(t, "its files", testenv.Git(t, app, "diff", "--name-only", "main", task.Branch), "work.txt")
	testenv.Equal(t, "the killed run's task", a.records()[1].Task, "a")
}

func done(title, summary string) turn {
	return turn{Tool: "mcp__boucle__task_done", Input: fmt.Sprintf(`{"title":%q,"summary":%q}`, title, summary)}
}

func TestRealClaudeWorksThroughABacklogOnThisRepository(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	remote, person := testenv.Dir(t), testenv.Dir(t)
	testenv.Git(t, remote, "init", "-q", "--bare", "-b", "main")
	testenv.Git(t, remote, "fetch", "-q", "--update-shallow", testenv.Root(), "HEAD:main")
	testenv.Git(t, person, "clone", "-q", remote, ".")
	asPerson := func(files ...string) {
		testenv.Write(t, person, files...)
		testenv.Git(t, person, "add", "-A")
		testenv.Git(t, person, "commit", "-q", "-m", "A person's change")
		testenv.Git(t, person, "push", "-q")
	}
	asPerson("CLAUDE.md", "Write in plain sentences.\n")

	a.dir = testenv.Dir(t)
	a.boucle("init", "--name", "keeper", "--repo", remote)
	config := testenv.Read(t, a.dir, "boucle.toml")
	const proposed = `["go vet ./...", "go test ./..."]`
	testenv.Contains(t, config, proposed)
	// The proposed lines would run this very test.
	config = strings.Replace(config, proposed, `['! gofmt -l lock | grep .']`, 1)
	testenv.Write(t, a.dir, "boucle.toml", config+"[alerts]\ncommand = ['sh', '-c', 'cat >> ~/alerts']\n")
	testenv.Must(t, os.Remove(a.dir+"/tasks/01-first.md"))
	for _, args := range [][]string{
		{"--id", "1-fails", "Add a constant"},
		{"--id", "2-asks", "Name the mascot"},
		{"--id", "3-conflicts", "Start a list of thanks"},
		{"--id", "4-waits", "--after", "1-fails", "Use the constant"},
		{"--id", "5-plain", "Remember the layout"},
	} {
		a.boucle(append([]string{"tasks", "add"}, args...)...)
	}
	work := func(id, want string, turns ...turn) string {
		t.Helper()
		model.Take()
		model.Then(turns...)
		testenv.Equal(t, "the task", a.run(want).Task, id)
		return strings.Join(model.Take(), "")
	}
	merge := func(id string, how ...string) {
		testenv.Git(t, person, "fetch", "-q")
		testenv.Git(t, person, append(append([]string{"merge", "-q"}, how...), "origin/boucle/keeper-"+id)...)
		asPerson("merged.txt", id)
	}

	sent := work("1-fails", "failed verify",
		write("Write", "lock/tide.go", "package lock\nconst  tide = 6\n"), done("Add the tide", "It is six."))
	testenv.Contains(t, sent, "Write in plain sentences.", "boucle/keeper-1-fails", "gofmt -l lock", "Add a constant")
	sent = work("1-fails", "ok", bash("gofmt -w lock"), done("Add the tide", "It is six, and formatted."))
	testenv.Contains(t, sent, "Feedback on your task", "lock/tide.go")

	work("2-asks", "ok", turn{Tool: "mcp__boucle__ask", Input: `{"question":"Which animal?"}`})
	work("3-conflicts", "ok", write("Write", "THANKS.md", "The keeper.\n"), done("Thank the keeper", "One line."))
	work("5-plain", "ok",
		turn{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, a.dir+"/memory/HOT.md")},
		write("Write", a.dir+"/memory/HOT.md", "The locks are in lock/.\n"),
		write("Write", "hooks/NOTES.md", "These are Go packages.\n"),
		done("Describe the hooks", "One note."))
	testenv.Equal(t, "its memory", a.git("show", "HEAD:memory/HOT.md"), "The locks are in lock/.")
	testenv.Equal(t, "with all else waiting", work("", "skipped idle"), "")

	type item struct{ ID, Kind string }
	a.boucle("answer", decode[[]item](t, a.boucle("inbox", "--json"))[0].ID, "A puffin.")
	sent = work("2-asks", "ok", write("Write", "MASCOT.md", "A puffin.\n"), done("Name the mascot", "As answered."))
	testenv.Contains(t, sent, "A puffin.")

	asPerson("THANKS.md", "The cook.\n")
	sent = work("3-conflicts", "ok",
		turn{Tool: "Read", Input: `{"file_path":"THANKS.md"}`},
		write("Write", "THANKS.md", "The cook.\nThe keeper.\n"),
		done("Thank the keeper", "One line, after the cook."))
	testenv.Contains(t, sent, "in conflict with main", "=======")

	merge("1-fails", "--squash")
	sent = work("4-waits", "ok",
		turn{Tool: "Read", Input: `{"file_path":"lock/tide.go"}`},
		write("Write", "lock/ebb.go", "package lock\n\nconst ebb = -tide\n"),
		done("Add the ebb", "It uses the tide."))
	testenv.Contains(t, sent, "const tide = 6")

	for id, file := range map[string]string{
		"2-asks": "MASCOT.md", "3-conflicts": "THANKS.md", "4-waits": "lock/ebb.go", "5-plain": "hooks/NOTES.md",
	} {
		testenv.Equal(t, id, testenv.Git(t, remote, "diff", "--name-only", "main...boucle/keeper-"+id), file)
		merge(id, "--no-ff", "--no-commit")
	}
	for range 6 {
		testenv.Equal(t, "what an idle run sends", work("", "skipped idle"), "")
	}
	testenv.Equal(t, "tasks done", strings.Count(a.boucle("tasks", "list", "--json"), `"state": "done"`), 5)
	testenv.Lacks(t, testenv.Git(t, remote, "log", "-20", "--format=%s"), "Loop iteration")
	alerts := testenv.Read(t, a.home, "alerts")
	testenv.Equal(t, "ends of the backlog", strings.Count(alerts, "The backlog is finished"), 1)
	testenv.Lacks(t, alerts, "no progress", "failing")
}

func TestBubblewrapRecipeCoversATask(t *testing.T) {
	testenv.Program(t, "bwrap")
	app := testenv.Repo(t, "list.txt", "One.\n")
	const repos = `
[[repos]]
url = %q
strategy = 'per-task'
setup = ['! test -e ~/private.txt && git status']
verify = ['! test -e ~/private.txt && git diff --quiet']`
	a, model := withCLI(t, "claude", sandboxRecipe(t)+fmt.Sprintf(repos, app),
		"allowed-tools.txt", "Bash\n", "tasks/a.md", "Work.")
	testenv.Write(t, a.home, "private.txt", "the private words")
	const probe = `echo Two. >> list.txt; git diff > "$BOUCLE_ROOT/seen.txt"
git config core.planted yes; echo planted > .git; touch "$BOUCLE_ROOT/.git/planted"; cat ~/private.txt`
	testenv.Write(t, a.dir, "probe.sh", probe)
	model.Then(bash("sh "+a.dir+"/probe.sh"), done("Add a line", "The second."))

	a.run("ok")
	task := a.task("a")
	testenv.Equal(t, "its work", testenv.Git(t, app, "show", task.Branch+":list.txt"), "One.\nTwo.")
	testenv.Contains(t, a.git("show", "HEAD:seen.txt"), "+Two.")
	testenv.Lacks(t, testenv.Git(t, task.Checkout, "config", "--list"), "planted")
	testenv.Absent(t, a.dir, ".git/planted")
	testenv.Lacks(t, strings.Join(model.Take(), ""), "the private words")
}
