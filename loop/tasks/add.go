package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// A Draft is a task that is to be added to the folder tasks/. Only Title is required.
type Draft struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Title is one line, and Text the rest, as Markdown.
	Title string `json:"title" jsonschema:"one line"`
	Text  string `json:"text,omitempty" jsonschema:"all that is needed to do it, and to tell when it is done"`
	// ID is the name of its file, without ".md". The default is made of the title.
	ID string `json:"id,omitempty" jsonschema:"a short name; the default is made of the title"`
	// Repo, Priority and After go into its frontmatter.
	Repo     string   `json:"repo,omitempty" jsonschema:"the repository's name, if it is not the usual one"`
	Priority string   `json:"priority,omitempty" jsonschema:"urgent, high, normal or low"`
	After    []string `json:"after,omitempty" jsonschema:"the ids of the tasks that must be done first"`
}

// Add writes a new task's file, and returns the task's status. It overwrites nothing.
func (q *Queue) Add(it *boucle.Iteration, draft Draft) (Status, error) {
	return q.add(it, draft, "")
}

// add is [Queue.Add]. AddedBy is empty unless the model adds the task.
func (q *Queue) add(it *boucle.Iteration, draft Draft, addedBy string) (Status, error) {
	content, err := draft.format(addedBy)
	if err != nil {
		return Status{}, err
	}
	if found := secret.Find(content, it.Secrets()); found != "" {
		return Status{}, fmt.Errorf("the task holds %s, and is committed to git: take that out", found)
	}
	known, err := knownIDs(it)
	if err != nil {
		return Status{}, err
	}
	id, err := draft.chooseID(known)
	if err != nil {
		return Status{}, err
	}
	task := parseTask(id, content)
	task.Link = path.Join(tasksDir, id+".md")
	if err := q.checkTask(it, task); err != nil {
		return Status{}, fmt.Errorf("the task was not added, since %w", err)
	}
	for _, earlier := range task.After {
		if !known[strings.ToLower(earlier)] {
			return Status{}, fmt.Errorf("there is no task %q for it to come after: add that one first", earlier)
		}
	}
	err = inFolder(it, func(f folder) error { return f.write(task.Link, content) })
	return newEntry(FileSource, task).Status, err
}

// format returns the content of the draft's file.
func (d Draft) format(addedBy string) (string, error) {
	title, more, _ := strings.Cut(strings.TrimSpace(d.Title), "\n")
	if title == "" {
		return "", errors.New("the task has no title")
	}
	fields := struct {
		Repo     string   `yaml:"repo,omitempty"`
		Priority string   `yaml:"priority,omitempty"`
		After    []string `yaml:"after,omitempty,flow"`
		AddedBy  string   `yaml:"added_by,omitempty"`
	}{Repo: d.Repo, Priority: d.Priority, After: d.After, AddedBy: addedBy}
	head, err := yaml.Marshal(fields)
	if err != nil {
		return "", err
	}
	paragraphs := []string{"# " + strings.TrimSpace(title), strings.TrimSpace(more), strings.TrimSpace(d.Text)}
	paragraphs = slices.DeleteFunc(paragraphs, func(paragraph string) bool { return paragraph == "" })
	body := text.Plain(strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), "\r\n", "\n")) + "\n"
	if string(head) == "{}\n" {
		return body, nil
	}
	return "---\n" + string(head) + "---\n" + body, nil
}

// chooseID returns the draft's id, or makes one that is not known yet.
func (d Draft) chooseID(known map[string]bool) (string, error) {
	isTaken := func(id string) bool { return known[strings.ToLower(id)] || script.Clutter(id+".md") }
	if d.ID != "" && slug(d.ID, "") != d.ID {
		return "", fmt.Errorf("%q cannot be a task's id: use up to %d letters, digits and hyphens", d.ID, maxSlug)
	}
	if d.ID != "" && isTaken(d.ID) {
		return "", fmt.Errorf("the id %q is taken: choose another", d.ID)
	}
	title, _, _ := strings.Cut(strings.TrimSpace(d.Title), "\n")
	stem := cmp.Or(d.ID, slug(strings.ToLower(strings.ReplaceAll(title, ".", " ")), "task"))
	id := stem
	for n := 2; isTaken(id); n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	return id, nil
}

// knownIDs returns the ids of all tasks, open or ended, in lower case. It asks no source.
func knownIDs(it *boucle.Iteration) (map[string]bool, error) {
	known := map[string]bool{}
	for _, dir := range []string{tasksDir, doneDir} {
		names, err := taskFilesIn(it.Dir, dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			known[strings.ToLower(idOfPath(name))] = true
		}
	}
	l, err := loadLedger(it.State)
	if err != nil {
		return nil, err
	}
	for id := range l.Tasks {
		known[strings.ToLower(id)] = true
	}
	ended, err := loadEnded(it.State)
	for _, status := range ended {
		known[strings.ToLower(status.ID)] = true
	}
	return known, err
}
