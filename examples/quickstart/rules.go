package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
)

var (
	task    = regexp.MustCompile(`(?m)^- (?:Remember that (.+)|Convert (\d+) (\w+?)s? of (.+)\.)\n`)
	measure = regexp.MustCompile(`one (\w+) is (\d+) ml`)
)

// rules stands in for a model. Like one, it knows only what its prompt says.
func rules(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	resp := boucle.Response{Model: "rule-based", Text: "No task is left."}
	t := task.FindStringSubmatch(req.Prompt)
	if t == nil {
		return resp, nil
	}
	var err error
	if line, fact := t[0], t[1]; fact != "" {
		resp.Text, err = "Remembered that "+fact, remember(ctx, req, fact)
	} else if resp.Text, err = convert(req, t[2], t[3], t[4]); resp.Text == "" && err == nil {
		resp.Text = "I recall nothing that helps with this: " + line
		return resp, nil
	}
	if err != nil {
		return resp, err
	}
	return resp, edit(req, goalFile, func(old string) string { return strings.Replace(old, t[0], "", 1) })
}

func remember(ctx context.Context, req boucle.Request, fact string) error {
	i := slices.IndexFunc(req.Tools, func(t boucle.Tool) bool { return t.Name == "broca_remember" })
	args, err := json.Marshal(map[string]string{"content": fact})
	if err == nil {
		_, err = req.Tools[i].Call(ctx, args)
	}
	return err
}

// convert needs a measure, which is in the prompt only if the loop has recalled it.
func convert(req boucle.Request, amount, unit, what string) (string, error) {
	for _, m := range measure.FindAllStringSubmatch(req.Prompt, -1) {
		if m[1] == unit {
			n, _ := strconv.Atoi(amount)
			ml, _ := strconv.Atoi(m[2])
			result := fmt.Sprintf("%d ml of %s", n*ml, what)
			return fmt.Sprintf("Wrote %s, recalling that %s.", result, m[0]), edit(req, "recipe.md", func(old string) string { return old + "- " + result + "\n" })
		}
	}
	return "", nil
}

func edit(req boucle.Request, name string, change func(string) string) error {
	path := filepath.Join(req.Dir, name)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(change(string(old))), 0o666)
}
