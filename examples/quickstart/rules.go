package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/boucle-go/boucle"
)

var (
	// taskPattern matches the heading of a task that the rules can act on.
	taskPattern = regexp.MustCompile(`(?m)^# Put (\w+\.md) in metric units$`)
	// factPattern matches a fact to remember, and cupPattern the size of a cup.
	factPattern = regexp.MustCompile(`Remember that (.+)`)
	cupPattern  = regexp.MustCompile(`one cup is (\d+) ml`)
	// amountPattern matches an amount in a recipe.
	amountPattern = regexp.MustCompile(`(\d+) cups?`)
)

// followRules is a [boucle.RunnerFunc] that stands in for a model. Like a model,
// it knows only what its prompt says, and acts through tools and by editing files.
func followRules(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	answer, err := doTask(ctx, req)
	return boucle.Response{Model: "rule-based", Text: answer}, err
}

// doTask does the task in the prompt, and says what it did.
func doTask(ctx context.Context, req boucle.Request) (string, error) {
	if fact := factPattern.FindStringSubmatch(req.Prompt); fact != nil {
		if err := callTool(ctx, req, "broca_remember", map[string]string{"content": fact[1]}); err != nil {
			return "", err
		}
	}
	// The second task does not give the size, so it is in the prompt only if the loop has recalled it.
	task := taskPattern.FindStringSubmatch(req.Prompt)
	cup := cupPattern.FindStringSubmatch(req.Prompt)
	if task == nil || cup == nil {
		return "The rules do not cover this.", nil
	}
	recipe := task[1]
	// The request's folder is the task's own checkout.
	if err := convert(filepath.Join(req.Dir, recipe), cup[1]); err != nil {
		return "", err
	}
	summary := fmt.Sprintf("Converted %s, given that %s.", recipe, cup[0])
	done := map[string]string{"title": "Use millilitres in " + recipe, "summary": summary}
	return summary, callTool(ctx, req, "task_done", done)
}

// convert rewrites the cups in a file as millilitres.
func convert(path, cupSize string) error {
	size, err := strconv.Atoi(cupSize)
	if err != nil {
		return err
	}
	recipe, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	converted := amountPattern.ReplaceAllStringFunc(string(recipe), func(amount string) string {
		cups, _ := strconv.Atoi(amountPattern.FindStringSubmatch(amount)[1]) // the pattern has only digits there
		return fmt.Sprint(cups*size, " ml")
	})
	return os.WriteFile(path, []byte(converted), 0o666)
}

// callTool calls one of the tools that the loop offers, as a model would.
func callTool(ctx context.Context, req boucle.Request, name string, args map[string]string) error {
	raw, err := json.Marshal(args)
	if err != nil {
		return err
	}
	for _, tool := range req.Tools {
		if tool.Name == name {
			_, err := tool.Call(ctx, raw)
			return err
		}
	}
	return fmt.Errorf("the loop offered no tool named %s", name)
}
