package looptest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/boucle-go/boucle"
)

// A Scenario is how the model behind a runner is to behave.
type Scenario string

// The scenarios. Later releases may add more.
const (
	// Echo answers with text that holds the system prompt and the prompt.
	Echo Scenario = "echo"
	// Silence answers with no text.
	Silence Scenario = "silence"
	// Hang never answers.
	Hang Scenario = "hang"
	// Limit says that a usage limit is reached.
	Limit Scenario = "limit"
	// Unauthorized refuses the login.
	Unauthorized Scenario = "unauthorized"
	// UseTool calls the tool "lookup" with {"word":"heron"}, and answers with
	// text that holds its result.
	UseTool Scenario = "use-tool"
)

// TestRunner returns every way in which a runner breaks the contract of
// [boucle.LLMRunner], or nil. For each scenario, runner returns yours, in front
// of a fake of its model that behaves that way, or nil to leave that one out.
func TestRunner(ctx context.Context, runner func(Scenario) boucle.LLMRunner) error {
	dir, err := os.MkdirTemp("", "looptest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var errs []error
	tried := 0
	try := func(s Scenario, req boucle.Request, want string, ok func(boucle.Response, error) bool) {
		r := runner(s)
		if r == nil {
			return
		}
		tried, req.Dir = tried+1, dir
		if resp, err := run(ctx, r, req, s == Hang); errors.Is(err, errStuck) || !ok(resp, err) {
			errs = append(errs, fmt.Errorf("%s: want %s, got the answer %.100q (%d bytes) and the error %q", s, want, resp.Text, len(resp.Text), fmt.Sprint(err)))
		}
	}

	long := "first-word " + strings.Repeat("naïve filler ", 20_000) + " last-word"
	try(Echo, boucle.Request{Prompt: long, System: "the-identity"}, `an answer that holds Request.System ("the-identity") and all of a long Request.Prompt`, func(r boucle.Response, err error) bool {
		return err == nil && strings.Contains(r.Text, "the-identity") && strings.Contains(r.Text, long)
	})
	plain := boucle.Request{Prompt: "Hello."}
	try(Silence, plain, "an error for an empty answer", func(_ boucle.Response, err error) bool { return err != nil })
	try(Hang, plain, "an error soon after the context ends", func(_ boucle.Response, err error) bool { return err != nil })
	try(Limit, plain, "a *boucle.QuotaError", func(_ boucle.Response, err error) bool {
		_, ok := errors.AsType[*boucle.QuotaError](err)
		return ok
	})
	try(Unauthorized, plain, "an error that wraps boucle.ErrAuth", func(_ boucle.Response, err error) bool { return errors.Is(err, boucle.ErrAuth) })

	var calls atomic.Int32
	plain.Tools = []boucle.Tool{boucle.NewTool("lookup", "Looks a word up.", `{"type":"object","properties":{"word":{"type":"string"}}}`,
		func(_ context.Context, args struct{ Word string }) (boucle.ToolResult, error) {
			calls.Add(1)
			return boucle.ToolResult{Text: args.Word + " is a bird"}, nil
		})}
	try(UseTool, plain, "one call of the tool, and its result to reach the model", func(r boucle.Response, err error) bool {
		return err == nil && calls.Load() == 1 && strings.Contains(r.Text, "heron is a bird")
	})
	if tried == 0 {
		return errors.New("looptest: every scenario was left out")
	}
	return errors.Join(errs...)
}

var errStuck = errors.New("it had not returned ten seconds after its context ended")

func run(ctx context.Context, r boucle.LLMRunner, req boucle.Request, cutShort bool) (boucle.Response, error) {
	limit := 2 * time.Minute
	if cutShort {
		limit = 300 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var resp boucle.Response
	done := make(chan error, 1)
	go func() {
		var err error
		resp, err = r.Run(ctx, req)
		done <- err
	}()
	select {
	case err := <-done:
		return resp, err
	case <-time.After(limit + 10*time.Second):
		return boucle.Response{}, errStuck
	}
}
