package loop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A notebook is a memory store that has nothing but a journal.
type notebook struct{ boucle.MemoryStore }

func (notebook) Journal(ctx context.Context, text string) error {
	return os.WriteFile(boucle.FromContext(ctx).Dir+"/journal", []byte(text), 0o600)
}

// countingTool returns a tool that checks nothing itself, and counts its calls.
func countingTool(name, schema string, calls *int) boucle.Tool {
	return boucle.Tool{
		Name:   name,
		Schema: json.RawMessage(schema),
		Call: func(context.Context, json.RawMessage) (boucle.ToolResult, error) {
			*calls++
			return boucle.ToolResult{}, nil
		},
	}
}

func TestAnyMemoryStoreYieldsTools(t *testing.T) {
	r := newRig(t, step{Calls: []looptest.Call{{Tool: "broca_journal", Args: `{"content":"noted"}`}}})
	r.Memory = notebook{}
	r.run("ok")
	testenv.Equal(t, "tools", len(r.model.Requests()[0].Tools), 3)
	testenv.Equal(t, "journal", r.git("show", "HEAD:journal"), "noted")
}

func TestEveryToolsSchemaIsEnforced(t *testing.T) {
	const (
		secret = "hunter2-hunter2"
		schema = `{"type":"object","required":["size"],"properties":{"size":{"enum":["small"]}}}`
	)
	r := newRig(t)
	calls := 0
	r.Memory = notebook{}
	r.Tools = []boucle.Tool{countingTool("configured", schema, &calls)}
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePostContext, func(_ context.Context, it *boucle.Iteration) error {
		it.AddSecret(secret)
		it.Tools = append(it.Tools, countingTool("added", schema, &calls))
		return nil
	})}
	callTool := func(name, args, want string) *boucle.Iteration {
		r.model.Then(step{Calls: []looptest.Call{{Tool: name, Args: args}}})
		return r.run(want)
	}

	testenv.Contains(t, callTool("broca_journal", `{}`, "failed model").Detail, "required", "content")
	for _, name := range []string{"configured", "added"} {
		testenv.Contains(t, callTool(name, `{}`, "failed model").Detail, "required", "size")

		// ModelErr is the tool's error as the runner got it.
		toolErr := callTool(name, `{"size":"`+secret+`"}`, "failed model").ModelErr
		testenv.Fails(t, toolErr, "arguments of "+name, "[redacted]")
		testenv.Lacks(t, toolErr.Error(), secret)

		callTool(name, `{"size":"small"}`, "ok")
	}
	testenv.Equal(t, "calls", calls, 2)
}

func TestAToolWithAnInvalidSchemaIsCalledAndReported(t *testing.T) {
	r := newRig(t, step{Do: func(_ context.Context, req boucle.Request) error {
		_, err := req.Tools[0].Call(context.Background(), nil) // a server's context holds no iteration
		return err
	}})
	calls := 0
	r.Tools = []boucle.Tool{countingTool("odd", `{"type":`, &calls)}
	testenv.Contains(t, fmt.Sprint(r.run("ok").Problems), "the arguments of odd are not checked")
	testenv.Equal(t, "calls", calls, 1)
}
