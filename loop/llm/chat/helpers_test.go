package chat

import (
	"context"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const heron = `{"word":"heron"}`

// serve returns a runner whose waits are short, and the server that it talks to.
func serve(t testing.TB, script ...standin.ChatTurn) (*Runner, *standin.Chat) {
	server := standin.NewChat(t, script...)
	return &Runner{Model: &Endpoint{URL: server.URL, ID: standin.ChatModel}, second: time.Millisecond}, server
}

// lookupRequest offers one tool, which answers with its argument.
func lookupRequest() boucle.Request {
	const schema = `{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`
	lookup := boucle.NewTool("lookup", "Looks a word up.", schema,
		func(_ context.Context, args struct{ Word string }) (boucle.ToolResult, error) {
			return boucle.ToolResult{Text: "found " + args.Word}, nil
		})
	return boucle.Request{System: "Be brief.", Prompt: "Look it up.", Tools: []boucle.Tool{lookup}}
}

// toolOf returns a tool without a schema.
func toolOf(name string, call func() (string, error)) boucle.Tool {
	return boucle.Tool{Name: name, Call: func(context.Context, json.RawMessage) (boucle.ToolResult, error) {
		text, err := call()
		return boucle.ToolResult{Text: text}, err
	}}
}

func keyOf(secret string) boucle.CredentialProvider {
	return boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(secret, time.Time{}), nil
	})
}

func mustRun(t testing.TB, runner *Runner, req boucle.Request) boucle.Response {
	t.Helper()
	resp, err := runner.Run(t.Context(), req)
	testenv.Must(t, err)
	return resp
}
