package tasks

import (
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A model likes to tidy away what it has finished, and that would drop a task before its review.
// So the tasks' files are copied before each call, and those that go during it are put back.

// copyTaskFiles saves the content of each task's file, by its path.
func (t *turn) copyTaskFiles() error {
	copies := map[string]string{}
	for id, task := range t.tasks {
		if t.sourceOf[id] == FileSource && task.Err == nil {
			copies[task.Link] = task.file
		}
	}
	return localState(t.it).Save(layout.TaskFilesKey, copies)
}

// restoreTaskFiles puts back the files that have gone since an iteration's call began, unless that has been done.
func (q *Queue) restoreTaskFiles(it *boucle.Iteration) error {
	b := q.newBoard(it)
	l, err := loadLedger(it.State)
	if err != nil || l.Calling != it.ID {
		return err
	}
	var copies map[string]string
	if err := localState(it).Load(layout.TaskFilesKey, &copies); err != nil {
		return err
	}
	err = inFolder(it, func(f folder) error {
		for _, e := range l.live() {
			if content := copies[e.Link]; content != "" && !f.has(e.Link) {
				if err := b.putBack(f, e, content); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.update(func(l *ledger) { l.Calling = "" })
}

func (b *board) putBack(f folder, e *entry, content string) error {
	if err := f.write(e.Link, content); err != nil {
		return err
	}
	b.it.AddProblem(boucle.Problem{
		Source: partName,
		Text: fmt.Sprintf("%s went during the iteration, and was put back. The agent ends a task with %s, "+
			"and a person with %s", e.Link, ToolDone, b.dropCommand(e)),
	})
	if moved, _ := f.read(doneFile(e.Link)); moved != content { // any other file there is an earlier task's
		return nil
	}
	return f.remove(doneFile(e.Link))
}
