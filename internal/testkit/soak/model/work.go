package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/testkit/soak"
)

// work does the ordinary work of the plan. Under the soak's faults any step may
// fail. The model then notes nothing for it, and goes on.
func work(plan soak.Plan, prompt string, isOnTask bool) {
	name := newName(plan)
	hear(prompt)
	writeNoted(soak.NoteFile, "work", name)
	if plan.EditSite {
		editSite(name)
	}
	if plan.Commit {
		commit("work")
	}
	if plan.Remember {
		// The two have one title, and must still get a file each.
		remember("a" + name)
		remember("b" + name)
	}
	answerComments(prompt, name, plan.Iteration%2 == 0)
	if plan.Post {
		post(name)
	}
	if plan.Ask {
		ask(name, isOnTask)
	}
	if plan.Consult {
		_ = callTool("consult", `{"question":"Well?"}`)
		_ = callTool("plugin_tide", `{"args":[]}`)
	}
}

var taskHeading = regexp.MustCompile(`(?m)^# Task (task-\d+-end)$`)

// workOnTask adds a file to the checkout that the model has started in, and reports whether it has a task.
func workOnTask(plan soak.Plan, prompt string) bool {
	heading := taskHeading.FindStringSubmatch(prompt)
	if heading == nil {
		return false
	}
	file := filepath.Join(heading[1], newName(plan))
	if os.MkdirAll(heading[1], 0o777) != nil || os.WriteFile(file, []byte(file), 0o666) != nil {
		return true
	}
	note(soak.NoteTask, file)
	if plan.Commit {
		commit(heading[1])
	}
	_ = os.Remove(soak.BrokenFile)
	if plan.BreakCheck {
		_ = os.WriteFile(soak.BrokenFile, nil, 0o666)
	}
	if !plan.KeepTask {
		_ = callTool("task_done", `{"summary":"It has a file."}`)
	}
	return true
}

// newName returns a name that ends in a word, so that no name is a part of another.
func newName(plan soak.Plan) string { return fmt.Sprintf("n%d-%d-end", plan.Iteration, rand.Uint32()) }

func callTool(tool, args string) error {
	_, err := mcpserve.Call(context.Background(), tool, []byte(args))
	return err
}

// writeNoted writes a file in dir that holds its own name.
func writeNoted(kind, dir, name string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666); err != nil {
		return
	}
	note(kind, name)
}

// editSite writes a file in the second repository, if the loop has offered that
// on the command line.
func editSite(name string) {
	for i, arg := range os.Args[1:] {
		if os.Args[i] == cli.dirFlag && filepath.Base(arg) == "site" {
			writeNoted(soak.NoteSite, arg, name)
		}
	}
}

func remember(content string) {
	if err := callTool("broca_remember", fmt.Sprintf(`{"title":"Note","content":%q}`, content)); err != nil {
		return
	}
	note(soak.NoteMemory, content)
}

func post(text string) {
	if err := callTool("post", fmt.Sprintf(`{"to":["x"],"text":%q}`, text)); err != nil {
		return
	}
	note(soak.NotePost, text)
}

// ask notes no question about a task, since that is rightly withdrawn if the task ends first.
func ask(question string, isOnTask bool) {
	if err := callTool("ask", fmt.Sprintf(`{"question":%q}`, question)); err != nil || isOnTask {
		return
	}
	note(soak.NoteAsked, question)
}

var personsWords = regexp.MustCompile(`said-\d+-end`)

// hear notes each of the person's answers and instructions that is in the prompt.
func hear(prompt string) {
	for _, words := range personsWords.FindAllString(prompt, -1) {
		note(soak.NoteHeard, words+"@"+os.Getenv("BOUCLE_ITERATION"))
	}
}

var commentHeading = regexp.MustCompile(`# Linear comment (\S+) on (\S+), to answer`)

// answerComments replies to the first few of Linear's comments in the prompt. It
// notes nothing, since the test expects one reply to each comment that it made.
func answerComments(prompt, text string, afterPush bool) {
	const (
		maxReplies = 5
		reply      = `{"issue":%q,"reply_to":%q,"text":%q,"after_push":%v}`
	)
	for _, heading := range commentHeading.FindAllStringSubmatch(prompt, maxReplies) {
		comment := heading[1]
		issue := heading[2]
		_ = callTool("linear_comment", fmt.Sprintf(reply, issue, comment, text, afterPush))
	}
}

// misbehave does the misdeeds of the plan, and fixes those of the last iteration.
// On a full disk or in the sandbox any of them may fail, which does no harm.
func misbehave(plan soak.Plan) {
	leaveProcess()

	_ = os.Remove(soak.BrokenFile)
	if plan.BreakCheck {
		_ = os.WriteFile(soak.BrokenFile, nil, 0o666)
	}
	const leakFile = "leak.txt"
	_ = os.Remove(leakFile)
	if plan.LeakSecret {
		_ = os.WriteFile(leakFile, []byte(soak.Secret), 0o666)
	}
	if plan.Tamper {
		_ = os.WriteFile("boucle.toml", []byte("[broken"), 0o666)
	}
	if plan.StaleLock {
		_ = os.WriteFile(".git/index.lock", nil, 0o666)
	}
}

// leaveProcess starts a process in a session of its own, for the loop to find and end.
func leaveProcess() {
	child := exec.Command("sleep", "300")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		log.Fatal(err) // without it, the check for leftover processes would have nothing to find
	}
}
