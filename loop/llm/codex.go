package llm

import (
	"github.com/boucle-go/boucle"
)

// Codex returns a runner for "codex exec", inside Codex's own sandbox: the
// model has a shell, which writes only in the folders to work in and has no
// network. Codex reports tokens and no price, and the
// tokens of a turn that fails are estimated. A call fails if the sandbox cannot start.
func Codex(opts Options) *CLI {
	return newCLI(opts, dialect{
		program:        "codex",
		envVars:        []string{"CODEX_HOME"},
		keyVars:        []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		howToLogIn:     func(boucle.Wording) string { return `run "codex login"` },
		installCommand: "npm install -g @openai/codex",
		loginCheckArgs: []string{"login", "status"},
		precheck:       checkCodexSandbox,
		payer:          codexPayer,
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
	c.addArgs(c.opts.Args...)
	for _, tree := range c.req.WorkTrees {
		c.addArgs("--add-dir", tree.Dir)
	}
	for _, name := range c.serverNames() {
		addCodexServer(c, name)
	}
	c.addArgs("-") // the prompt is on standard input
	return &codexReader{call: c}, nil
}

// codexPayer cannot be sure, since Codex's own settings may name another provider.
func codexPayer(c *call, _ string) string {
	switch {
	case c.getenv("CODEX_API_KEY") != "":
		return "the owner of the API key in CODEX_API_KEY, by use"
	case c.getenv("OPENAI_API_KEY") != "":
		return "the owner of the API key in OPENAI_API_KEY, if Codex's settings use that, and else its login"
	}
	return `the account that "codex login status" names`
}
