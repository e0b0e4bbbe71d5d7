package llm

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Claude returns a runner for the Claude Code CLI.
//
// The tool list decides which tools exist, and a bare "Edit" or "Write" is
// confined to the folders to work in. Once a rule names Bash, the CLI also
// runs what it deems read-only, such as ls and cat, without a rule.
func Claude(opts Options) *CLI {
	opts.Model = cmp.Or(opts.Model, "sonnet")
	return newCLI(opts, dialect{
		program: "claude",
		env: []string{
			"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_MAX_RETRIES",
			"CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER",
		},
		keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
		login:   `run "claude auth login" or, for a scheduled agent, "claude setup-token" and set CLAUDE_CODE_OAUTH_TOKEN`,
		install: "npm install -g @anthropic-ai/claude-code",
		status:  []string{"auth", "status"},
		prepare: prepareClaude,
	})
}

func prepareClaude(c *call) (reader, error) {
	c.env = slices.Concat([]string{"CLAUDE_CODE_MAX_RETRIES=3"}, c.env, []string{
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // or "@path" in a prompt would send that file
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_NO_MODEL_FALLBACK=1",
		"MCP_TOOL_TIMEOUT=" + strconv.FormatInt(toolTimeout.Milliseconds(), 10),
	})
	if strings.HasPrefix(c.stdin, "/") {
		c.stdin = "\n" + c.stdin // or it would run as a command
	}
	tools, rules := claudePolicy(c)
	c.args = []string{
		"-p", "--output-format", "stream-json", "--verbose", "--model", c.Model, "--permission-mode", "dontAsk",
		"--tools", strings.Join(tools, ","), "--no-session-persistence",
	}
	if len(rules) > 0 {
		c.args = append(append(c.args, "--allowedTools"), rules...)
	}
	if !c.Ambient || c.req.AnswerOnly {
		c.args = append(c.args, "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands")
	}
	for _, t := range c.req.WorkTrees {
		c.args = append(c.args, "--add-dir", t.Dir)
	}
	if c.req.MaxCostUSD > 0 {
		c.args = append(c.args, "--max-budget-usd", strconv.FormatFloat(c.req.MaxCostUSD, 'f', -1, 64))
	}

	if len(c.servers) > 0 {
		config, err := json.Marshal(mcpConfig{c.servers})
		value := string(config)
		if err == nil && len(c.MCPConfig) > 0 { // the user's may hold secrets
			value, err = c.file("mcp.json", config)
		}
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, "--mcp-config", value)
	}
	if system := c.req.System; c.req.AnswerOnly && len(system) < 4000 {
		// In place of the built-in prompt, which would cost more than the question.
		c.args = append(c.args, "--system-prompt="+cmp.Or(system, "Answer the question."))
	} else if system != "" {
		path, err := c.file("system-prompt.md", []byte(system))
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, "--append-system-prompt-file", path)
	}
	return &claudeReader{call: c}, nil
}

// claudePolicy turns the tool list into the tools that exist, which is what
// restricts, and the rules that approve their use.
func claudePolicy(c *call) (tools, rules []string) {
	list := c.AllowedTools
	if c.req.AnswerOnly {
		list = nil
	} else if list == nil {
		list = []string{"Read", "Edit", "Write", "Glob", "Grep"}
	}
	glob := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`)
	for _, rule := range list {
		tool := toolOf(rule)
		if !strings.HasPrefix(tool, "mcp__") {
			tools = append(tools, tool)
		}
		switch {
		case rule == "Read" || rule == "Glob" || rule == "Grep":
			// These need no rule inside the folders, and a rule would reach outside.
		case rule == "Edit" || rule == "Write":
			rules = append(rules, "Edit(./**)")
			for _, t := range c.req.WorkTrees {
				rules = append(rules, "Edit(/"+glob.Replace(t.Dir)+"/**)")
			}
		case tool == "Write":
			rules = append(rules, "Edit"+rule[len(tool):]) // an Edit rule is what covers Write
		default:
			rules = append(rules, rule)
		}
	}
	// A server is approved whole, unless the list picks among its tools.
	for name := range maps.Keys(c.servers) {
		if !slices.ContainsFunc(list, func(rule string) bool { return strings.HasPrefix(rule, "mcp__"+name+"__") }) {
			rules = append(rules, "mcp__"+name)
		}
	}
	slices.Sort(tools)
	slices.Sort(rules)
	return slices.Compact(tools), slices.Compact(rules)
}

func toolOf(rule string) string {
	tool, _, _ := strings.Cut(rule, "(")
	return tool
}
