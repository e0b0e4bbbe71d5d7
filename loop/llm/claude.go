package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/permit"
)

// maxSystemArgBytes is the length from which a system prompt goes in a file,
// and not in an argument.
const maxSystemArgBytes = 4000

// Claude returns a runner for the Claude Code CLI.
//
// The tool list decides which tools exist, and a bare "Edit" or "Write" is
// confined to the folders to work in. Once a rule names Bash, the CLI also
// runs what it deems read-only, such as ls and cat, without a rule.
//
// Even without [Options.Ambient], a call follows the user's choice of who serves
// Claude (Bedrock, Vertex, Foundry or a gateway) and any apiKeyHelper, from
// ~/.claude/settings.json or the environment.
//
// A call that is cut off has no price, so its [boucle.Usage.EstimatedUSD] is set. That
// is its tokens at the rate of the model's last priced call, or else its MaxCostUSD.
func Claude(opts Options) *CLI {
	opts.Model = cmp.Or(opts.Model, "sonnet")
	return newCLI(opts, dialect{
		program: "claude",
		envVars: []string{
			"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_MAX_RETRIES",
			"CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER",
		},
		keyVars: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
		howToLogIn: func(boucle.Wording) string {
			return `run "claude auth login" or, for a scheduled agent, ` +
				`"claude setup-token" and set CLAUDE_CODE_OAUTH_TOKEN`
		},
		installCommand: "npm install -g @anthropic-ai/claude-code",
		loginCheckArgs: []string{"auth", "status"},
		setUp:          setUpClaude,
		payer:          claudePayer,
		prepare:        prepareClaude,
	})
}

func prepareClaude(c *call) (reader, error) {
	setClaudeEnv(c)
	c.escapeLeadingSlash()

	tools, rules := claudePermissions(c)
	c.addArgs(
		"-p",
		"--output-format", "stream-json",
		"--verbose",
		"--model", c.opts.Model,
		"--permission-mode", "dontAsk",
		"--tools", strings.Join(tools, ","),
		"--no-session-persistence",
	)
	c.addArgs(c.opts.Args...)
	if len(rules) > 0 {
		c.addArgs("--allowedTools")
		c.addArgs(rules...)
	}
	if !c.opts.Ambient || c.req.AnswerOnly {
		c.addArgs("--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands")
		if err := c.claude.settings.addFlag(c); err != nil {
			return nil, err
		}
	} else {
		c.setenv("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1") // or --add-dir loads none
	}
	for _, tree := range c.req.WorkTrees {
		c.addArgs("--add-dir", tree.Dir)
	}
	if c.req.MaxCostUSD > 0 {
		c.addArgs("--max-budget-usd", strconv.FormatFloat(c.req.MaxCostUSD, 'f', -1, 64))
	}
	if err := addClaudeServers(c); err != nil {
		return nil, err
	}
	if err := addClaudeSystemPrompt(c); err != nil {
		return nil, err
	}
	return newClaudeReader(c), nil
}

func setClaudeEnv(c *call) {
	// This default comes first, so that the user's own value wins.
	c.env = slices.Insert(c.env, 0, "CLAUDE_CODE_MAX_RETRIES=3")

	c.setenv("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1") // or "@path" in a prompt would send that file
	c.setenv("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
	c.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
	c.setenv("CLAUDE_CODE_NO_MODEL_FALLBACK", "1")
	c.setenv("MCP_TOOL_TIMEOUT", strconv.FormatInt(toolTimeout.Milliseconds(), 10))
}

func addClaudeServers(c *call) error {
	if len(c.servers) == 0 {
		return nil
	}
	config, err := json.Marshal(mcpConfig{Servers: c.servers})
	if err != nil {
		return err
	}
	if len(c.opts.MCPConfig) == 0 {
		c.addArgs("--mcp-config", string(config))
		return nil
	}
	// The user's entries may hold secrets, and anyone can read a process's arguments.
	path, err := c.writeFile("mcp.json", config)
	if err != nil {
		return err
	}
	c.addArgs("--mcp-config", path)
	return nil
}

func addClaudeSystemPrompt(c *call) error {
	system := c.req.System
	if c.req.AnswerOnly && len(system) < maxSystemArgBytes {
		// This replaces the built-in prompt, which would cost more than the question.
		c.addArgs("--system-prompt=" + cmp.Or(system, "Answer the question."))
		return nil
	}
	if system == "" {
		return nil
	}
	path, err := c.writeFile("system-prompt.md", []byte(system))
	if err != nil {
		return err
	}
	c.addArgs("--append-system-prompt-file", path)
	return nil
}

// claudePermissions turns the tool list into two sorted lists: the tools that
// exist, which is what restricts, and the rules that approve their use.
func claudePermissions(c *call) ([]string, []string) {
	allowed := claudeToolList(c)
	var tools, rules []string
	for _, rule := range allowed {
		if tool := ruleTool(rule); !strings.HasPrefix(tool, "mcp__") {
			tools = append(tools, tool)
		}
		rules = append(rules, approvalsFor(rule, c.req.WorkTrees)...)
	}
	// A server is approved whole, unless the list picks among its tools.
	for name := range c.servers {
		picksATool := func(rule string) bool { return strings.HasPrefix(rule, "mcp__"+name+"__") }
		if !slices.ContainsFunc(allowed, picksATool) {
			rules = append(rules, "mcp__"+name)
		}
	}
	slices.Sort(tools)
	slices.Sort(rules)
	return slices.Compact(tools), slices.Compact(rules)
}

func claudeToolList(c *call) []string {
	if c.req.AnswerOnly {
		return nil
	}
	return permit.OrDefault(c.opts.AllowedTools)
}

// approvalsFor returns the rules to give Claude for one rule of the tool list.
func approvalsFor(rule string, trees []boucle.WorkTree) []string {
	switch rule {
	case "Read", "Glob", "Grep":
		return nil // these need no rule inside the folders, and a rule would reach outside
	case "Edit", "Write":
		escapeGlob := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`)
		rules := []string{"Edit(./**)"}
		for _, tree := range trees {
			rules = append(rules, "Edit(/"+escapeGlob.Replace(tree.Dir)+"/**)")
		}
		return rules
	}
	if ruleTool(rule) == "Write" {
		return []string{"Edit" + strings.TrimPrefix(rule, "Write")} // an Edit rule is what covers Write
	}
	return []string{rule}
}

// ruleTool returns the tool that a rule is about: "Bash" for "Bash(git diff *)".
func ruleTool(rule string) string {
	tool, _, _ := strings.Cut(rule, "(")
	return tool
}
