package brocamcp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocamcp"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// fixedAnswer embeds a Store, and recalls the same for every query.
type fixedAnswer struct{ *broca.Store }

func (fixedAnswer) Recall(context.Context, boucle.Query) ([]boucle.Hit, error) {
	return []boucle.Hit{{Entry: boucle.Entry{Content: "From the override."}}}, nil
}

func TestServerCallsTheEmbeddingStore(t *testing.T) {
	store, err := broca.Open(t.TempDir())
	testenv.Must(t, err)
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	brocamcp.AddTools(server, fixedAnswer{store})
	session, err := connect(t.Context(), server)
	testenv.Must(t, err)
	defer session.Close()

	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
		Name:      "broca_recall",
		Arguments: map[string]string{"query": "anything"},
	})
	testenv.Must(t, err)
	testenv.Contains(t, result.Content[0].(*mcp.TextContent).Text, "From the override.")
}

func TestToolsSayWhatTheyMayDo(t *testing.T) {
	store, err := broca.Open(t.TempDir())
	testenv.Must(t, err)
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	brocamcp.AddTools(server, store)
	session, err := connect(t.Context(), server)
	testenv.Must(t, err)
	defer session.Close()

	listed, err := session.ListTools(t.Context(), nil)
	testenv.Must(t, err)
	var reading, destructive []string
	for _, tool := range listed.Tools {
		name := strings.TrimPrefix(tool.Name, "broca_")
		if tool.Annotations.ReadOnlyHint {
			reading = append(reading, name)
		}
		if *tool.Annotations.DestructiveHint {
			destructive = append(destructive, name)
		}
	}
	testenv.Equal(t, "reading", fmt.Sprint(reading), "[archived list recall related search_tags show stats]")
	testenv.Equal(t, "destructive", fmt.Sprint(destructive),
		"[consolidate forget gc index supersede update_confidence]")
}
