package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// Codex returns a runner for "codex exec", inside Codex's own sandbox: the
// model has a shell, which writes only in the folders to work in and has no
// network. Codex reports tokens and no price.
func Codex(opts Options) *CLI {
	return newCLI(opts, dialect{
		program: "codex",
		env:     []string{"CODEX_HOME"},
		keys:    []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		login:   `run "codex login"`,
		install: "npm install -g @openai/codex",
		status:  []string{"login", "status"},
		prepare: prepareCodex,
	})
}

func prepareCodex(c *call) (reader, error) {
	c.inlineSystem()
	sandbox := "read-only"
	if c.mayWrite("it keeps to its own sandbox, in which it has a shell") {
		sandbox = "workspace-write"
	}
	c.args = []string{"exec", "--json", "-s", sandbox, "--skip-git-repo-check", "--ephemeral", "--disable", "unbounded_connection_retries"}
	if c.Model != "" {
		c.args = append(c.args, "-m", c.Model)
	}
	for _, t := range c.req.WorkTrees {
		c.args = append(c.args, "--add-dir", t.Dir)
	}
	for i, name := range slices.Sorted(maps.Keys(c.servers)) {
		var s server
		if err := json.Unmarshal(c.servers[name], &s); err != nil {
			return nil, fmt.Errorf("MCP server %q: %w", name, err)
		}
		// Codex passes over a server that fails, in silence, unless it is required.
		table := []string{"required=true", `default_tools_approval_mode="approve"`, fmt.Sprintf("tool_timeout_sec=%.0f", toolTimeout.Seconds())}
		// Values that may be secret go by name, through the environment.
		var names []string
		if s.URL != "" {
			for j, header := range slices.Sorted(maps.Keys(s.Headers)) {
				variable := fmt.Sprintf("BOUCLE_MCP_HEADER_%d_%d", i, j)
				c.env = append(c.env, variable+"="+os.Expand(s.Headers[header], c.getenv))
				names = append(names, quote(header)+"="+quote(variable))
			}
			table = append(table, "url="+quote(s.URL), "env_http_headers={"+strings.Join(names, ",")+"}")
		} else {
			for variable, value := range s.Env {
				c.env = append(c.env, variable+"="+os.Expand(value, c.getenv))
				names = append(names, variable)
			}
			table = append(table, "command="+quote(s.Command), "args="+quoteAll(s.Args), "env_vars="+quoteAll(append(names, "BOUCLE_MARKS", "BOUCLE_ITERATION")))
		}
		c.args = append(c.args, "-c", "mcp_servers."+name+"={"+strings.Join(table, ",")+"}")
	}
	c.args = append(c.args, "-")
	return &codexReader{call: c}, nil
}

// quote makes a TOML string, of which a JSON string is one kind.
func quote(s string) string {
	data, _ := json.Marshal(s) // a string always marshals
	return string(data)
}

func quoteAll(list []string) string {
	var quoted []string
	for _, s := range list {
		quoted = append(quoted, quote(s))
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Command, Tool, Status string
		Output                            string `json:"aggregated_output"`
		Changes                           []struct{ Path string }
	}
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

type codexReader struct {
	*call
	completed         bool
	failed, lastError string
}

func (r *codexReader) line(data []byte) bool {
	e, _ := decode[codexEvent](data)
	switch item := e.Item; e.Type {
	case "error": // also sent during retries
		r.lastError = e.Message
	case "turn.failed":
		r.failed = cmp.Or(e.Error.Message, "the turn failed")
		return true
	case "turn.completed":
		r.completed, r.resp.Usage = true, boucle.Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output, Unpriced: true}
		return true
	case "item.completed":
		r.resp.Usage.Unpriced = true
		switch item.Type {
		case "agent_message":
			r.resp.Text = item.Text
			r.report("", item.Text)
		case "command_execution":
			r.report("shell", item.Command)
			if item.Status == "failed" && (strings.Contains(item.Output, "Read-only file system") || strings.Contains(item.Output, "Operation not permitted")) {
				r.denied("shell")
			}
		case "file_change":
			for _, change := range item.Changes {
				r.report("apply_patch", change.Path)
			}
			if item.Status == "failed" {
				r.denied("apply_patch")
			}
		case "mcp_tool_call":
			r.report(item.Tool, "")
		}
	}
	return false
}

func (r *codexReader) end(exit int, stderr string) *failure {
	if strings.Contains(stderr, "patch rejected") {
		r.denied("apply_patch")
	}
	if r.completed {
		return nil
	}
	if message := cmp.Or(r.failed, r.lastError); message != "" {
		return &failure{message: message}
	}
	return unfinished(exit, stderr)
}
