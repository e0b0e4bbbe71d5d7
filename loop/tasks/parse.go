package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle/internal/text"
)

const (
	maxTitle = 200
	// lastRank is the least urgent priority that a number can give. Any number comes before none.
	lastRank = PriorityUrgent
	// addedByKey marks a task that the model has added.
	addedByKey = "added_by"
)

// frontmatter finds the fields at the start of a file, and the text after them.
var frontmatter = regexp.MustCompile(`(?s)^\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n(.*))?$`)

// fieldLine finds a line that is meant as a field. It tells broken frontmatter from text between two rules.
var fieldLine = regexp.MustCompile(`(?im)^\s*(repo|priority|after|title)\s*[:=]`)

// startsWithField finds frontmatter that is still at the start of the text, and so was not understood.
var startsWithField = regexp.MustCompile(`(?i)^(---|\+\+\+)\s*\n(\w+\s*[:=].*\n)*(repo|priority|after)\s*[:=]`)

// meantAsAfter are keys that would let a task start too early if they were ignored.
var meantAsAfter = []string{"depends", "depends_on", "depends-on", "blocked_by", "blocked-by", "needs", "requires"}

// parseTask reads a task's file. Trouble with it is in the result's Err.
func parseTask(id, content string) Task {
	task := Task{ID: id, Text: strings.TrimSpace(content), Trusted: true, file: content}
	if match := frontmatter.FindStringSubmatch(content); match != nil {
		var fields map[string]yaml.Node
		err := yaml.Unmarshal([]byte(strings.ReplaceAll(match[1], "\u00a0", " ")), &fields)
		switch {
		case err == nil:
			task.Text = strings.TrimSpace(match[2])
			task.Err = task.setFields(fields)
		case fieldLine.MatchString(match[1]):
			task.Text = strings.TrimSpace(match[2])
			task.Err = fmt.Errorf(`its frontmatter cannot be read (%w): write each field as "key: value", `+
				"with quotes around a value that has a colon", err)
		}
	}
	if task.Err == nil && startsWithField.MatchString(task.Text) {
		task.Err = errors.New(`its frontmatter has no end, or is no YAML: write each field as "key: value", ` +
			`between two lines of "---"`)
	}
	if task.Title+task.Text == "" && task.Err == nil {
		task.Err = errors.New("it is empty: write what is to be done, or delete it")
	}
	firstLine, _, _ := strings.Cut(strings.TrimLeft(task.Text, "-\n"), "\n")
	task.Title = cmp.Or(text.Line(cmp.Or(task.Title, strings.TrimLeft(firstLine, "# ")), maxTitle), id)
	return task
}

// setFields takes in the frontmatter. It ignores other keys, which an editor may have added.
func (t *Task) setFields(fields map[string]yaml.Node) error {
	var errs []error
	for _, written := range slices.Sorted(maps.Keys(fields)) {
		values := valuesOf(fields[written])
		value := strings.Join(values, ", ")
		var err error
		switch key := strings.ToLower(strings.TrimSpace(written)); {
		case key == "title":
			t.Title = value
		case key == "repo":
			t.Repo = value
		case key == "priority":
			t.Priority, err = parsePriority(value)
		case key == "after":
			t.After = parseIDs(values)
		case key == addedByKey:
			t.addedByModel = true
		case slices.Contains(meantAsAfter, key):
			err = fmt.Errorf(`its frontmatter has %q: call that "after"`, written)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// valuesOf returns a value, or those of a list, as they are written. So the id 007 is not the number 7.
func valuesOf(node yaml.Node) []string {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return []string{strings.TrimSpace(node.Value)}
	}
	var values []string
	for _, item := range node.Content {
		values = append(values, valuesOf(*item)...)
	}
	return values
}

// parseIDs also takes the name of a task's file for its id.
func parseIDs(values []string) []string {
	var ids []string
	for written := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if id := idOfPath(written); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// idOfPath returns the id in a path such as tasks/done/NAME.md. It returns an id as it is.
func idOfPath(written string) string {
	id := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(written), doneDir+"/"), tasksDir+"/")
	if hasTaskExtension(id) {
		return strings.TrimSuffix(id, path.Ext(id))
	}
	return id
}

func hasTaskExtension(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(path.Ext(name)))
}

// parsePriority turns a rank, of which 1 comes before 2, or a word into a [Task.Priority].
func parsePriority(written string) (int, error) {
	word := strings.ToLower(written)
	switch word {
	case "urgent", "critical", "highest":
		return PriorityUrgent, nil
	case "high":
		return PriorityHigh, nil
	case "", "normal", "medium", "none":
		return 0, nil
	case "low", "lowest":
		return PriorityLow, nil
	}
	rank, err := strconv.Atoi(strings.TrimPrefix(word, "p"))
	if err != nil || rank < 0 || rank > lastRank {
		return 0, fmt.Errorf("its priority is %q: use urgent, high, normal, low, or a number up to %d, "+
			"of which the lowest goes first", text.Line(written, maxTitle), lastRank)
	}
	return lastRank + 1 - rank, nil
}
