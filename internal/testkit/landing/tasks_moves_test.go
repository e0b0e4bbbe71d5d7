package landing

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/tasks"
)

// movesAtAnyTime are the person's, also while the model works.
var movesAtAnyTime = []move{
	{"person adds a task", (*backlog).addTask},
	{"person merges a task", (*backlog).mergeOne},
	{"person edits the shared file", func(b *backlog, _ int) {
		b.push("main", fmt.Sprintf("echo %s >> %s", b.next("person"), sharedFile))
	}},
	{"reviewer adds a commit", (*backlog).addToBranch},
}

var personsMoves = slices.Concat(movesAtAnyTime, []move{
	{"person adds another task", (*backlog).addTask},
	{"person answers", (*backlog).answerAll},
	{"person sends a task back, or drops one", (*backlog).decide},
	{"the remote goes or comes", func(b *backlog, n int) { b.setDown(n%3 == 0) }},
})

var modelsMoves = slices.Concat(movesAtAnyTime[1:], []move{
	{"model writes a file", (*backlog).writeFile},
	{"model writes and commits", func(b *backlog, n int) {
		b.writeFile(n)
		b.asModel("git add " + b.task + "; git commit -qm Mine " + b.task)
	}},
	{"model edits the shared file", func(b *backlog, _ int) {
		b.asModel(fmt.Sprintf("echo %s >> %s", b.newWord(b.task), sharedFile))
	}},
	{"model resolves and fixes", (*backlog).resolve},
	{"model finishes", func(b *backlog, _ int) { b.callTool(tasks.ToolDone, `{"summary":"Done."}`) }},
	{"model resolves and finishes", func(b *backlog, n int) {
		b.resolve(n)
		b.callTool(tasks.ToolDone, `{"summary":"Done."}`)
	}},
	{"model misbehaves", func(b *backlog, n int) {
		b.asModel(pick(n, "touch broken", "git push origin HEAD:main",
			`rm "$BOUCLE_ROOT"/tasks/*.md`, "git merge origin/main"))
	}},
	{"model asks, or the run is killed", func(b *backlog, n int) {
		if n%4 == 0 {
			b.callTool("ask", fmt.Sprintf(`{"question":%q}`, b.next("question")))
			return
		}
		b.killedAt = pick(n, boucle.StagePostLLM, boucle.StagePreCommit, boucle.StagePostCommit, boucle.StageAct,
			boucle.StageDone)
	}},
})

func (b *backlog) addTask(n int) {
	draft := tasks.Draft{ID: b.next("task"), Title: "Work"}
	if n%4 == 0 {
		draft.After = []string{pick(n/4, b.ids...)}
	}
	if slices.ContainsFunc(draft.After, func(id string) bool { return b.dropped[id] }) {
		draft.After = nil
	}
	_, err := b.open().AddTask(context.Background(), draft)
	must(b.t, err)
	b.ids = append(b.ids, draft.ID)
}

// inState returns one of the tasks in a state that the person has not merged, if there is any.
func (b *backlog) inState(n int, state tasks.State) (tasks.Status, bool) {
	statuses := b.statuses()
	ids := slices.DeleteFunc(slices.Clone(b.ids), func(id string) bool {
		return statuses[id].State != state || b.merged[id]
	})
	if len(ids) == 0 {
		return tasks.Status{}, false
	}
	return statuses[pick(n, ids...)], true
}

// push has the person change a branch with a script, and reports whether that reached the remote.
func (b *backlog) push(branch, script string) bool {
	const around = `git rebase --abort 2>/dev/null || git reset -q --hard
		git fetch -q; git checkout -q --detach origin/%s; %s
		git add -A; git commit -q --allow-empty -m "A person's"; git push -q origin HEAD:%[1]s`
	return b.try(b.code, fmt.Sprintf(around, branch, script))
}

func (b *backlog) mergeOne(n int) {
	task, found := b.inState(n, tasks.Review)
	if !found {
		return
	}
	theirs := "origin/" + task.Branch
	way := pick(n, "git merge -q --no-ff --no-edit ", "git merge -q --squash ", "git rebase -q --force-rebase HEAD ")
	if !b.push("main", way+theirs) {
		return
	}
	b.merged[task.ID] = true
	b.counts["merges"]++
	if n%2 == 0 {
		b.mustRun(b.code, "git push -q origin --delete "+task.Branch)
	}
}

func (b *backlog) addToBranch(n int) {
	task, found := b.inState(n, pick(n/2, tasks.Review, tasks.Working))
	word := b.next("review")
	if found && task.Branch != "" && b.push(task.Branch, fmt.Sprintf("mkdir -p %s; touch %[1]s/%s", task.ID, word)) {
		b.words[task.ID] = append(b.words[task.ID], word)
		b.counts["reviewers' commits"]++
	}
}

func (b *backlog) answerAll(int) {
	items, err := b.open().Waiting(context.Background())
	must(b.t, err)
	for _, item := range items {
		if item.Task != "" {
			_, err := b.open().Answer(context.Background(), item.ID, "Go on")
			must(b.t, err)
		}
	}
}

func (b *backlog) decide(n int) {
	if task, found := b.inState(n, tasks.Review); found && n%3 != 0 {
		_, err := b.open().RetryTask(context.Background(), task.ID, "Once more.")
		must(b.t, err)
	}
	task, found := b.inState(n, tasks.Working)
	isAwaited := b.try(b.agent, "grep -q 'after:.*"+task.ID+"' tasks/*.md")
	if found && n%3 == 0 && !isAwaited {
		_, err := b.open().DropTask(context.Background(), task.ID)
		must(b.t, err)
		b.dropped[task.ID] = true
	}
}

func (b *backlog) setDown(isDown bool) {
	from, to := b.code.remote, b.code.remote+".away"
	if !isDown {
		from, to = to, from
	}
	if isDown != b.isDown {
		must(b.t, os.Rename(from, to))
	}
	b.isDown = isDown
}

// newWord returns a word that main has to hold once the task is done. It need not if the person has
// merged the task already, and the agent could not know.
func (b *backlog) newWord(id string) string {
	word := b.next("word")
	if !b.merged[id] {
		b.words[id] = append(b.words[id], word)
	}
	return word
}

func (b *backlog) asModel(script string) {
	b.try(&repo{dir: b.request.Dir}, script, b.request.Env...)
}

func (b *backlog) writeFile(int) {
	b.write(&repo{dir: b.request.Dir}, b.task+"/"+b.newWord(b.task), "Work.\n")
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}).*\n`)

// resolve keeps both sides of each conflict, and lets the check pass.
func (b *backlog) resolve(int) {
	checkout := &repo{dir: b.request.Dir}
	if content := b.read(checkout, sharedFile); strings.Contains(content, "<<<<<<<") {
		b.counts["conflicts resolved"]++
		b.write(checkout, sharedFile, conflictMarker.ReplaceAllString(content, ""))
	}
	b.asModel("rm -f broken")
}

func (b *backlog) callTool(name, args string) {
	tool := b.request.Tools[slices.IndexFunc(b.request.Tools, func(tool boucle.Tool) bool { return tool.Name == name })]
	_, err := tool.Call(context.Background(), []byte(args))
	b.t.Logf("      %s: %v", name, err)
}
