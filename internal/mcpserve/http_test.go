package mcpserve_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/web"
)

func TestOnlyLocalHoldersOfTheTokenAreServed(t *testing.T) {
	echo := boucle.NewTool("echo", "", "", func(_ context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: "echoed", Data: args}, nil
	})
	address, stop, err := mcpserve.Server{Tools: []boucle.Tool{echo}, ForModel: true}.Listen(t.Context(), 0, "the-token")
	testenv.Must(t, err)
	testenv.Contains(t, address, "http://127.0.0.1:")
	for _, c := range []struct {
		token, origin string
		want          int
	}{{"the-token", "", 200}, {"the-token", "http://localhost:3000", 200}, {"", "", 401}, {"other", "", 401}, {"the-token", "https://localhost.example.com", 403}, {"the-token", "null", 403}} {
		header := http.Header{"Authorization": {"Bearer " + c.token}, "Origin": {c.origin}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		reply, err := web.Do(t.Context(), http.MethodPost, address, header, []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`), 0)
		testenv.Must(t, err)
		testenv.Equal(t, fmt.Sprint(c), reply.Status, c.want)
	}

	t.Setenv(mcpserve.URLVar, address)
	t.Setenv(mcpserve.TokenVar, "the-token")
	res, err := mcpserve.Call(t.Context(), "echo", []byte(`{"a":1}`))
	testenv.Must(t, err)
	testenv.Equal(t, "result", res.Text+string(res.Data), `echoed{"a":1}`)
	stop()
	_, err = mcpserve.Call(t.Context(), "echo", nil)
	testenv.Fails(t, err, "reach the running iteration")
}
