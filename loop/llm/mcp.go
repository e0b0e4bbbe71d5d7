package llm

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/setting"
)

const (
	// ownServerName names the MCP server that holds the request's tools.
	ownServerName = "boucle"
	// toolTimeout bounds one call of a tool. It leaves time for a consultation.
	toolTimeout = 10 * time.Minute
)

// An mcpConfig is the format of [Options.MCPConfig]. Its entries stay raw, so
// that Claude gets even the fields that an mcpServer lacks.
type mcpConfig struct {
	Servers map[string]json.RawMessage `json:"mcpServers"`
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

// loadUserServers starts c.servers with the user's own. A call that may change
// nothing gets none of them.
func (c *call) loadUserServers() error {
	c.servers = map[string]json.RawMessage{}
	if len(c.opts.MCPConfig) == 0 || c.req.AnswerOnly {
		return nil
	}
	var config mcpConfig
	if err := json.Unmarshal(c.opts.MCPConfig, &config); err != nil {
		name := c.wording.Setting(setting.MCPConfig)
		return &boucle.Failure{
			Reason: boucle.ReasonConfig,
			Err:    fmt.Errorf("%s is not plain JSON, with no comments or trailing commas: %w", name, err),
		}
	}
	maps.Copy(c.servers, config.Servers)
	return nil
}

// serveTools serves the request's tools until the call is closed, and adds
// that server to c.servers.
func (c *call) serveTools(ctx context.Context) error {
	if len(c.req.Tools) == 0 {
		return nil
	}
	token := rand.Text()
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(token)
	}
	const anyPort = 0
	address, stop, err := mcpserve.Server{Tools: c.req.Tools, ForModel: true}.Listen(ctx, anyPort, token)
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, stop)
	c.setenv(mcpserve.URLVar, address)
	c.setenv(mcpserve.TokenVar, token)

	// A proxy cannot reach our loopback address.
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		c.setenv(name, strings.TrimPrefix(c.getenv(name)+",127.0.0.1", ","))
	}

	// The entry may end up in the program's arguments, so it only names the token.
	entry, err := json.Marshal(mcpServer{
		Type:      "http",
		URL:       address,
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

// decodeServer returns the named entry. What the entry leaves out is taken
// from defaults.
func (c *call) decodeServer(name string, defaults mcpServer) (mcpServer, error) {
	server := defaults
	if err := json.Unmarshal(c.servers[name], &server); err != nil {
		return mcpServer{}, fmt.Errorf("MCP server %q: %w", name, err)
	}
	return server, nil
}
