package looptest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/boucle-go/boucle"
)

// A Step is what a [Runner] does in one call, in the order of these fields.
type Step struct {
	// Files are written, by their paths relative to the request's Dir.
	Files map[string]string
	// Calls are made to the request's tools. One that fails, fails the step.
	Calls []Call
	// Do, if set, is called with the request.
	Do func(ctx context.Context, req boucle.Request) error
	// Text is the answer. The default is "Done."
	Text string
	// Usage is reported.
	Usage boucle.Usage
	// Err is returned.
	Err error
}

// A Call is one call of a tool.
type Call struct {
	// Tool is its name.
	Tool string
	// Args is a JSON object.
	Args string
}

// A Runner is a [boucle.LLMRunner] that follows a script. It holds the steps
// that are still to be taken, and every request that it has had. It may be
// used from several goroutines.
type Runner struct {
	mu       sync.Mutex
	steps    []Step
	requests []boucle.Request
}

// Script returns a Runner that takes a step in each call. After the last, it
// only answers.
func Script(steps ...Step) *Runner { return &Runner{steps: steps} }

// Then adds steps for the next calls.
func (r *Runner) Then(steps ...Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps = slices.Concat(r.steps, steps)
}

// Requests returns every request so far.
func (r *Runner) Requests() []boucle.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Prompt returns the prompt of the last request, or "" if there has been none.
func (r *Runner) Prompt() string {
	requests := r.Requests()
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1].Prompt
}

// String returns "scripted".
func (*Runner) String() string { return "scripted" }

// Run implements [boucle.LLMRunner].
func (r *Runner) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	step := r.nextStep(req)
	if err := step.take(ctx, req); err != nil {
		return boucle.Response{Usage: step.Usage}, err
	}
	return boucle.Response{Text: cmp.Or(step.Text, "Done."), Usage: step.Usage}, nil
}

// nextStep records req, and takes its step off the script.
func (r *Runner) nextStep(req boucle.Request) Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, req)
	if len(r.steps) == 0 {
		return Step{}
	}
	step := r.steps[0]
	r.steps = r.steps[1:]
	return step
}

func (s Step) take(ctx context.Context, req boucle.Request) error {
	for name, content := range s.Files {
		if err := writeFile(filepath.Join(req.Dir, name), content); err != nil {
			return err
		}
	}
	for _, call := range s.Calls {
		if err := callTool(ctx, req.Tools, call); err != nil {
			return err
		}
	}
	if s.Do != nil {
		if err := s.Do(ctx, req); err != nil {
			return err
		}
	}
	return s.Err
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}

func callTool(ctx context.Context, tools []boucle.Tool, call Call) error {
	i := slices.IndexFunc(tools, func(t boucle.Tool) bool { return t.Name == call.Tool })
	if i < 0 {
		return fmt.Errorf("looptest: no tool %q is offered", call.Tool)
	}
	if _, err := tools[i].Call(ctx, json.RawMessage(call.Args)); err != nil {
		return fmt.Errorf("%s: %w", call.Tool, err)
	}
	return nil
}
