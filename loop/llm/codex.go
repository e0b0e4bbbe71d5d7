package llm

import (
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
		program:        "codex",
		envVars:        []string{"CODEX_HOME"},
		keyVars:        []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		howToLogIn:     func(boucle.Wording) string { return `run "codex login"` },
		installCommand: "npm install -g @openai/codex",
		loginCheckArgs: []string{"login", "status"},
		prepare:        prepareCodex,
	})
}

func prepareCodex(c *call) (reader, error) {
	c.inlineSystemPrompt()
	c.warnOfUnenforcedTools("it keeps to its own sandbox, in which it has a shell")

	sandbox := "read-only"
	if c.mayWrite() {
		sandbox = "workspace-write"
	}
	c.addArgs(
		"exec",
		"--json",
		"-s", sandbox,
		"--skip-git-repo-check",
		"--ephemeral",
		"--disable", "unbounded_connection_retries",
	)
	if c.opts.Model != "" {
		c.addArgs("-m", c.opts.Model)
	}
	for _, tree := range c.req.WorkTrees {
		c.addArgs("--add-dir", tree.Dir)
	}
	for i, name := range c.serverNames() {
		if err := addCodexServer(c, i, name); err != nil {
			return nil, err
		}
	}
	c.addArgs("-") // the prompt is on standard input
	return &codexReader{call: c}, nil
}

// addCodexServer passes an MCP server as a TOML table in an argument. Values
// that may be secret go through the environment, and the table only names them.
func addCodexServer(c *call, index int, name string) error {
	server, err := c.decodeServer(name, mcpServer{})
	if err != nil {
		return err
	}
	fields := []string{
		"required=true", // or Codex would pass over a server that fails, in silence
		`default_tools_approval_mode="approve"`,
		fmt.Sprintf("tool_timeout_sec=%.0f", toolTimeout.Seconds()),
	}
	if server.URL != "" {
		headers := exportHeaders(c, index, server.Headers)
		fields = append(fields, "url="+tomlString(server.URL), "env_http_headers="+tomlTable(headers))
	} else {
		variables := exportVariables(c, server.Env)
		fields = append(fields,
			"command="+tomlString(server.Command),
			"args="+tomlArray(server.Args),
			"env_vars="+tomlArray(variables),
		)
	}
	c.addArgs("-c", "mcp_servers."+name+"="+tomlTable(fields))
	return nil
}

// exportHeaders puts each header's value in a variable of its own. It returns
// the TOML fields that map the headers to those variables.
func exportHeaders(c *call, serverIndex int, headers map[string]string) []string {
	var fields []string
	for i, header := range slices.Sorted(maps.Keys(headers)) {
		variable := fmt.Sprintf("BOUCLE_MCP_HEADER_%d_%d", serverIndex, i)
		c.setenv(variable, os.Expand(headers[header], c.getenv))
		fields = append(fields, tomlString(header)+"="+tomlString(variable))
	}
	return fields
}

// exportVariables sets a server's variables for Codex, and returns the names
// that Codex is to pass on. Ours are among them, so that the server is known to
// belong to the iteration, and is ended with it.
func exportVariables(c *call, env map[string]string) []string {
	names := slices.Sorted(maps.Keys(env))
	for _, name := range names {
		c.setenv(name, os.Expand(env[name], c.getenv))
	}
	return append(names, "BOUCLE_MARKS", "BOUCLE_ITERATION")
}

// tomlString quotes s. A JSON string is one kind of TOML string.
func tomlString(s string) string {
	data, _ := json.Marshal(s) // a string always marshals
	return string(data)
}

func tomlArray(list []string) string {
	var quoted []string
	for _, s := range list {
		quoted = append(quoted, tomlString(s))
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// tomlTable makes an inline table of fields, each of which is "key=value".
func tomlTable(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }
