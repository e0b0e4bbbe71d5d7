package tasks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/textfile"
)

// The folders of the tasks, in the agent folder.
const (
	tasksDir = layout.TasksDir
	doneDir  = "tasks/done"
	notesDir = "tasks/notes"
)

const (
	// FileSource is the name of the folder tasks/ as a source.
	FileSource = "files"
	// maxFiles is how many tasks that folder may hold.
	maxFiles = 2000
)

// files is the [Source] of the tasks in the agent folder.
type files struct{}

func (files) Name() string { return FileSource }

func (files) Tasks(_ context.Context, it *boucle.Iteration) ([]Task, error) {
	names, err := taskFilesIn(it.Dir, tasksDir)
	if err != nil {
		return nil, err
	}
	if len(names) > maxFiles {
		return nil, fmt.Errorf("%s/ has over %d tasks, which is the limit: move some elsewhere", tasksDir, maxFiles)
	}
	var tasks []Task
	for _, name := range names {
		tasks = append(tasks, readTask(it.Dir, name))
	}
	return tasks, nil
}

// taskFilesIn returns the paths of the tasks in a folder. They are relative to the agent folder.
func taskFilesIn(agentDir, dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(agentDir, dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && hasTaskExtension(entry.Name()) && !script.Clutter(entry.Name()) {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names, err
}

func readTask(agentDir, name string) Task {
	content, err := textfile.Read(filepath.Join(agentDir, name))
	task := parseTask(idOfPath(name), content)
	task.Link = name
	if err != nil {
		task.Err = err
	}
	return task
}

// Update moves the file of a task that has ended to tasks/done/, and adds the outcome and the
// notes to it. The original goes last, so a repeat after a crash does the rest.
func (files) Update(_ context.Context, it *boucle.Iteration, status Status) error {
	if !status.State.HasEnded() {
		return nil
	}
	return inFolder(it, func(f folder) error {
		if !f.has(status.Link) {
			return nil
		}
		content, err := f.read(status.Link)
		if err != nil {
			return err
		}
		notes, err := f.read(notesFile(status.ID))
		if err != nil {
			return err
		}
		filed := strings.TrimSpace(content) + "\n\n" + describeOutcome(status, notes)
		if err := f.write(doneFile(status.Link), filed); err != nil {
			return err
		}
		return f.Remove(status.Link)
	})
}

func doneFile(link string) string { return path.Join(doneDir, path.Base(link)) }

func describeOutcome(status Status, notes string) string {
	facts := []string{
		fmt.Sprintf("- %s at %s: %s", status.State, humantime.Stamp(status.Ended), status.Reason),
		fmt.Sprintf("- Iterations: %d, at $%.2f", status.Iterations, status.CostUSD),
	}
	if status.Branch != "" {
		facts = append(facts, strings.TrimSpace("- Branch: "+status.Branch+" "+status.URL))
	}
	paragraphs := []string{"## Outcome", strings.Join(facts, "\n")}
	if status.Summary != "" {
		paragraphs = append(paragraphs, status.Summary)
	}
	if notes != "" {
		paragraphs = append(paragraphs, "## Notes", strings.TrimSpace(notes))
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// A folder is the agent folder. It follows no link out of that, since a model may have made one.
type folder struct{ *os.Root }

func inFolder(it *boucle.Iteration, work func(folder) error) error {
	root, err := os.OpenRoot(it.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return work(folder{root})
}

func (f folder) has(name string) bool {
	_, err := f.Lstat(name)
	return err == nil
}

// read takes a missing file for an empty one.
func (f folder) read(name string) (string, error) {
	if _, err := f.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return textfile.Read(filepath.Join(f.Name(), name))
}

func (f folder) write(name, content string) error {
	if err := f.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(f.Root, name, strings.NewReader(content), atomicfile.Options{Mode: 0o644})
}

// remove takes a missing file for one that it has removed.
func (f folder) remove(name string) error {
	if err := f.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
