package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
)

const recipeFile = "recipe.md"

var (
	// taskPattern matches a line of the goal that the rules can act on.
	taskPattern = regexp.MustCompile(`(?m)^- (?:Remember that (.+)|Convert (\d+) (\w+?)s? of (.+)\.)\n`)
	// measurePattern matches a fact such as "one cup is 240 ml".
	measurePattern = regexp.MustCompile(`one (\w+) is (\d+) ml`)
)

// A task is one line of the goal: a fact to remember, or else an amount to convert.
type task struct {
	line string

	fact string

	amount     string
	unit       string
	ingredient string
}

// followRules is a [boucle.RunnerFunc] that stands in for a model. Like a model,
// it knows only what its prompt says, and acts through tools and by editing files.
func followRules(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	answer, err := doFirstTask(ctx, req)
	return boucle.Response{Model: "rule-based", Text: answer}, err
}

// doFirstTask does the first task in the prompt, and says what it did.
func doFirstTask(ctx context.Context, req boucle.Request) (string, error) {
	match := taskPattern.FindStringSubmatch(req.Prompt)
	if match == nil {
		return "No task is left.", nil
	}
	t := task{
		line:       match[0],
		fact:       match[1],
		amount:     match[2],
		unit:       match[3],
		ingredient: match[4],
	}
	if t.fact != "" {
		return remember(ctx, req, t)
	}
	return convert(req, t)
}

// remember stores the task's fact in the agent's memory, with the tool that a model would call.
func remember(ctx context.Context, req boucle.Request, t task) (string, error) {
	tool, err := findTool(req.Tools, "broca_remember")
	if err != nil {
		return "", err
	}
	args, err := json.Marshal(map[string]string{"content": t.fact})
	if err != nil {
		return "", err
	}
	if _, err := tool.Call(ctx, args); err != nil {
		return "", err
	}
	if err := deleteTask(req.Dir, t); err != nil {
		return "", err
	}
	return "Remembered that " + t.fact, nil
}

// convert adds the task's amount to the recipe, in millilitres. The measure has
// left the goal by then, so it is in the prompt only if the loop has recalled it.
func convert(req boucle.Request, t task) (string, error) {
	measure, size, found := findMeasure(req.Prompt, t.unit)
	if !found {
		return "I recall nothing that helps with this: " + t.line, nil
	}
	millilitres, err := strconv.Atoi(size)
	if err != nil {
		return "", err
	}
	amount, err := strconv.Atoi(t.amount)
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("%d ml of %s", amount*millilitres, t.ingredient)

	err = editFile(filepath.Join(req.Dir, recipeFile), func(recipe string) string {
		return recipe + "- " + result + "\n"
	})
	if err != nil {
		return "", err
	}
	if err := deleteTask(req.Dir, t); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %s, recalling that %s.", result, measure), nil
}

// findMeasure returns the words of the prompt that say how large unit is, and the number in them.
func findMeasure(prompt, unit string) (words, size string, found bool) {
	for _, match := range measurePattern.FindAllStringSubmatch(prompt, -1) {
		if match[1] == unit {
			return match[0], match[2], true
		}
	}
	return "", "", false
}

func findTool(tools []boucle.Tool, name string) (boucle.Tool, error) {
	for _, tool := range tools {
		if tool.Name == name {
			return tool, nil
		}
	}
	return boucle.Tool{}, fmt.Errorf("the loop offered no tool named %s", name)
}

// deleteTask takes a finished task out of the goal, so that the next iteration does the next one.
func deleteTask(dir string, t task) error {
	return editFile(filepath.Join(dir, goalFile), func(goal string) string {
		return strings.Replace(goal, t.line, "", 1)
	})
}

// editFile passes a file's text through change. A missing file counts as empty.
func editFile(path string, change func(string) string) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(change(string(text))), 0o666)
}
