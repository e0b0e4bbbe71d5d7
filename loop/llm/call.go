package llm

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// serverName is the MCP server that holds the request's tools.
	serverName = "boucle"
	// toolTimeout leaves time for a consultation.
	toolTimeout = 10 * time.Minute
)

// A call is one run of a program, as a dialect sets it up and reads it.
type call struct {
	Options
	req  boucle.Request
	resp boucle.Response

	args, env []string
	stdin     string
	// servers holds the user's MCP servers and ours, in Claude's format.
	servers map[string]json.RawMessage

	cleanup []func()
}

// A server is the part of an entry in mcp-config.json that every program knows.
type server struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Timeout int64             `json:"timeout,omitempty"`
	Trust   bool              `json:"trust,omitempty"`
}

type mcpConfig struct {
	Servers map[string]json.RawMessage `json:"mcpServers"`
}

// open makes the call's environment, and starts serving its tools.
func (c *call) open(ctx context.Context, d dialect) (err error) {
	if c.req.Dir == "" {
		if c.req.Dir, err = os.MkdirTemp("", "boucle-model"); err != nil {
			return err
		}
		c.cleanup = append(c.cleanup, func() { os.RemoveAll(c.req.Dir) })
	}
	if c.req.Dir, err = filepath.Abs(c.req.Dir); err != nil {
		return err
	}
	if _, err := os.Stat(c.req.Dir); err != nil {
		return err
	}
	c.env = slices.Concat(proc.Env(slices.Concat(d.env, c.PassEnv)...), c.Env)
	it := boucle.FromContext(ctx)
	if it != nil {
		c.env = append(c.env, script.Vars(it)...)
	}

	config := mcpConfig{Servers: map[string]json.RawMessage{}}
	if len(c.MCPConfig) > 0 && !c.req.AnswerOnly {
		if err := json.Unmarshal(c.MCPConfig, &config); err != nil {
			return &boucle.Failure{Reason: boucle.ReasonConfig, Err: fmt.Errorf("mcp-config.json is not plain JSON, with no comments or trailing commas: %w", err)}
		}
	}
	if c.servers = config.Servers; c.servers == nil {
		c.servers = map[string]json.RawMessage{}
	}
	if len(c.req.Tools) == 0 {
		return nil
	}
	token := rand.Text()
	if it != nil {
		it.AddSecret(token)
	}
	address, stop, err := mcpserve.Server{Tools: c.req.Tools, ForModel: true}.Listen(ctx, 0, token)
	if err != nil {
		return err
	}
	c.cleanup = append(c.cleanup, stop)
	c.env = append(c.env, mcpserve.URLVar+"="+address, mcpserve.TokenVar+"="+token)
	for _, name := range []string{"NO_PROXY", "no_proxy"} { // a proxy cannot reach our loopback
		c.env = append(c.env, name+"="+strings.TrimPrefix(c.getenv(name)+",127.0.0.1", ","))
	}
	c.servers[serverName], err = json.Marshal(server{
		Type: "http", URL: address, Timeout: toolTimeout.Milliseconds(),
		Headers: map[string]string{"Authorization": "Bearer ${" + mcpserve.TokenVar + "}"},
	})
	return err
}

func (c *call) close() {
	for _, f := range slices.Backward(c.cleanup) {
		f()
	}
}

func (c *call) getenv(name string) string {
	for _, kv := range slices.Backward(c.env) {
		if value, ok := strings.CutPrefix(kv, name+"="); ok {
			return value
		}
	}
	return ""
}

// file writes a file for the program to read as it starts. It goes in the
// folder to work in, which is the one place that every sandbox shows.
func (c *call) file(name string, data []byte) (string, error) {
	const pattern = ".boucle-tmp-*"
	stale, _ := fs.Glob(os.DirFS(c.req.Dir), pattern)
	for _, old := range stale {
		if info, err := os.Lstat(filepath.Join(c.req.Dir, old)); err == nil && time.Since(info.ModTime()) > time.Hour {
			os.RemoveAll(filepath.Join(c.req.Dir, old))
		}
	}
	dir, err := os.MkdirTemp(c.req.Dir, pattern)
	if err != nil {
		return "", err
	}
	c.cleanup = append(c.cleanup, func() { os.RemoveAll(dir) })
	path := filepath.Join(dir, name)
	return path, errors.Join(os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}

// inlineSystem serves the programs that have no flag for a system prompt.
func (c *call) inlineSystem() {
	if c.req.System != "" {
		c.stdin = strings.TrimSpace(c.req.System) + "\n\n---\n\n" + c.stdin
	}
}

// mayWrite is all of the tool list that a program other than Claude can be
// held to. It warns that the rest is not enforced.
func (c *call) mayWrite(instead string) bool {
	if c.req.AnswerOnly || c.AllowedTools == nil {
		return !c.req.AnswerOnly
	}
	c.warn("%s cannot enforce allowed-tools.txt (remove that file to end this warning): %s", c.resp.Model, instead)
	return slices.ContainsFunc(c.AllowedTools, func(rule string) bool {
		return slices.Contains([]string{"Edit", "Write", "Bash"}, toolOf(rule))
	})
}

func (c *call) warn(format string, args ...any) {
	c.resp.Warnings = addOnce(c.resp.Warnings, text.Line(fmt.Sprintf(format, args...), 500))
}

func (c *call) denied(tool string) {
	c.resp.DeniedTools = addOnce(c.resp.DeniedTools, text.Line(tool, 100))
}

func addOnce(list []string, s string) []string {
	if len(list) >= 50 || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

func (c *call) report(tool, said string) {
	c.req.Report(boucle.Event{Tool: tool, Text: text.Head(said, 10_000), Usage: c.resp.Usage})
}
