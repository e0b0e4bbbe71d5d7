package soak

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/tasks"
)

func (w *world) addTask() {
	id := fmt.Sprintf("task-%d-end", len(w.person.tasks))
	testenv.Write(w.t, w.agentDir, "tasks/"+id+".md", "Add a file.\n")
	w.person.tasks = append(w.person.tasks, id)
}

func (w *world) listTasks() []tasks.Status {
	out, err := w.personCommand("tasks", "list", "--json").Output()
	if err != nil {
		w.violate(recovers, "tasks list: %v", err)
		return nil
	}
	var all []tasks.Status
	testenv.Must(w.t, json.Unmarshal(out, &all))
	return all
}

func (w *world) openTasks() int {
	count := 0
	for _, task := range w.listTasks() {
		if !task.State.HasEnded() {
			count++
		}
	}
	return count
}

// reviewTasks reads the pull request of each task that is in review, and merges it in that way.
func (w *world) reviewTasks(way string) {
	for _, task := range w.listTasks() {
		number, err := strconv.Atoi(path.Base(task.URL))
		if task.State != tasks.Review || err != nil || w.github.Pulls[number-1].Closed {
			continue
		}
		for file := range strings.Lines(w.remoteGit(appRepo, "diff", "--name-only", "main..."+task.Branch)) {
			if path.Dir(file) != task.ID {
				w.violate(noTaskMixed, "%s has %s", task.Branch, file)
			}
		}
		w.github.Close(number, way)
	}
}

// auditTasks checks that each task is done, and has had one pull request.
func (w *world) auditTasks() {
	states := map[string]tasks.Status{}
	for _, task := range w.listTasks() {
		states[task.ID] = task
	}
	for _, id := range w.person.tasks {
		if task := states[id]; task.State != tasks.Done {
			w.violate(noTaskLost, "%s is %q: %s", id, task.State, task.Reason)
		}
		pulls := 0
		for _, pull := range w.github.Pulls {
			if strings.Contains(pull.Head, id) {
				pulls++
			}
		}
		if pulls > 1 {
			w.violate(noTaskTwice, "%s has had %d pull requests", id, pulls)
		}
	}
	w.counts["tasks"] = len(w.person.tasks)

	// The stand-in keeps a reflog of each branch that is still there.
	for tip := range strings.FieldsSeq(w.remoteGit(appRepo, "log", "--walk-reflogs", "--all", "--format=%H")) {
		if w.remoteGit(appRepo, "ls-tree", tip, BrokenFile) != "" {
			w.violate(onlyVerifiedTips, "%s, in %s", tip, appRepo)
		}
	}
}

// storyOfTaskFile says where a file that the base lacks still is, and what each iteration has said of its task.
func (w *world) storyOfTaskFile(file string) string {
	id := path.Dir(file)
	checkouts, err := filepath.Glob(w.home + "/.local/share/boucle/*/*/tasks/*/" + file)
	testenv.Must(w.t, err)
	lines := []string{
		"in the checkouts: " + strings.Join(checkouts, " "),
		"on the remote: " + w.remoteGit(appRepo, "log", "--all", "--source", "--format=%S %h", "--", file),
	}
	records := w.recordsByID()
	for _, key := range slices.Sorted(maps.Keys(records)) {
		rec := records[key]
		account := fmt.Sprintln(rec.Task, rec.Outcome, rec.Reason, rec.Detail) +
			fmt.Sprint(rec.Changes, rec.Problems, rec.Announcements)
		if strings.Contains(account, id) {
			lines = append(lines, key+": "+account)
		}
	}
	return "\t" + strings.Join(lines, "\n\t")
}
