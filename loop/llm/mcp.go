package llm

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle/internal/mcpserve"
)

const (
	// ownServerName names the MCP server that holds the request's tools.
	ownServerName = "boucle"
	// toolTimeout bounds one call of a tool. It leaves time for a consultation.
	toolTimeout = 10 * time.Minute
)

// An mcpConfig is the list of servers as Claude takes it. Its entries stay raw, so
// that Claude gets even the fields that an mcpServer lacks.
type mcpConfig struct {
	Servers jsonObject `json:"mcpServers"`
}

// An mcpServer is the part of such an entry that every program knows.
type mcpServer struct {
	Type      string            `json:"type,omitempty"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	URL       string            `json:"url,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	TimeoutMS int64             `json:"timeout,omitempty"`
	Trust     bool              `json:"trust,omitempty"`
}

// serveTools serves the request's tools until the call is closed, and adds
// that server to c.servers.
func (c *call) serveTools(ctx context.Context) error {
	if len(c.req.Tools) == 0 {
		return nil
	}
	served, err := mcpserve.ServeModel(ctx, c.req.Tools, c.env)
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, served.Stop)
	c.env = served.Env

	// The entry may end up in the program's arguments, so it only names the token.
	entry, err := json.Marshal(mcpServer{
		Type:      "http",
		URL:       served.URL,
		TimeoutMS: toolTimeout.Milliseconds(),
		Headers:   map[string]string{"Authorization": "Bearer ${" + mcpserve.TokenVar + "}"},
	})
	if err != nil {
		return err
	}
	c.servers[ownServerName] = entry
	return nil
}

func (c *call) serverNames() []string { return slices.Sorted(maps.Keys(c.servers)) }
