package llm

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
)

// Gemini returns a runner for the Gemini CLI. The model may edit in the
// folders to work in and fetch web pages, and has no shell, whatever the user's own
// settings allow. Gemini reports tokens and no price.
func Gemini(opts Options) *CLI {
	return newCLI(opts, dialect{
		program: "gemini",
		envVars: []string{
			"GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION",
			"GEMINI_CLI_HOME", "GEMINI_TELEMETRY_ENABLED",
		},
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		howToLogIn: func(wording boucle.Wording) string {
			return "set GEMINI_API_KEY and name it in " + wording.Setting(setting.PassEnv)
		},
		installCommand: "npm install -g @google/gemini-cli",
		payer:          geminiPayer,
		prepare:        prepareGemini,
	})
}

func prepareGemini(c *call) (reader, error) {
	c.inlineSystemPrompt()
	c.stdin = escapeAtSigns(c.stdin)
	c.escapeLeadingSlash()
	c.warnOfUnenforcedTools("it has its file tools and web_fetch, and no shell")

	mode := "default"
	if c.mayWrite() {
		mode = "auto_edit"
	}
	c.addArgs("--skip-trust", "-o", "stream-json", "--approval-mode", mode)
	if c.opts.Model != "" {
		c.addArgs("-m", c.opts.Model)
	}
	for _, tree := range c.req.WorkTrees {
		c.addArgs("--include-directories", tree.Dir)
	}
	// The list is never empty, so that it always shuts out the user's other servers.
	allowedServers := cmp.Or(strings.Join(c.serverNames(), ","), ownServerName)
	c.addArgs("--allowed-mcp-server-names", allowedServers)
	if err := addGeminiPolicy(c); err != nil {
		return nil, err
	}
	c.addArgs(c.opts.Args...)
	c.addArgs("-p", "") // the prompt is on standard input

	if err := makeGeminiHome(c); err != nil {
		return nil, err
	}
	return &geminiReader{call: c}, nil
}

// forbiddenGeminiTools names the tools that the model may not have in this call.
func forbiddenGeminiTools(c *call) []string {
	if c.mayWrite() {
		return []string{"run_shell_command"}
	}
	return []string{"run_shell_command", "write_file", "replace"}
}

// addGeminiPolicy takes those tools away. An administrator's policy outranks whatever
// the user, a project or an extension allows.
func addGeminiPolicy(c *call) error {
	policy := "[[rule]]\ndecision = \"deny\"\npriority = 999\ntoolName = " + tomlArray(forbiddenGeminiTools(c)) + "\n"
	path, err := c.writeFile("policy.toml", []byte(policy))
	if err != nil {
		return err
	}
	// Gemini would split the whole path at any comma in it.
	relative, err := filepath.Rel(c.req.Dir, path)
	if err != nil {
		return err
	}
	c.addArgs("--admin-policy", relative)
	return nil
}

func geminiPayer(c *call, _ string) string {
	for _, name := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"} {
		if c.getenv(name) != "" {
			return "the owner of the API key in " + name + ", by use"
		}
	}
	return "the account that gemini is logged in to"
}

// escapeAtSigns keeps "@path" in a prompt from sending that file.
func escapeAtSigns(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	const note = "\n\nA backslash was put before each at sign above. It is not part of the text.\n"
	return strings.ReplaceAll(prompt, "@", `\@`) + note
}
