package llm

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
)

// SelfCheck implements [boucle.Checker]. It checks [Options.MCPConfig] and, with
// [CLI.Check], the program, and says who is billed for its calls.
func (c *CLI) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	switch scope {
	case boucle.ScopeFiles:
		return c.checkServers(ctx)
	case boucle.ScopeLogins:
		return c.checkProgram(ctx, it)
	}
	return nil
}

// checkServers reads the MCP servers as a call would, and starts none.
func (c *CLI) checkServers(ctx context.Context) []boucle.Finding {
	const area = "mcp"
	call := c.newCall(ctx, boucle.Request{})
	call.env = call.baseEnv(c.dialect)
	if err := call.loadUserServers(); err != nil {
		return []boucle.Finding{boucle.Checked(area, err, "")}
	}
	call.warnOfMissingPrograms()
	var findings []boucle.Finding
	for _, warning := range call.resp.Warnings {
		findings = append(findings, boucle.Warning(area, warning))
	}
	return findings
}

// warnOfMissingPrograms names the servers whose commands are not on the PATH. A
// wrapper has a PATH of its own, and a relative path depends on the folder to work in.
func (c *call) warnOfMissingPrograms() {
	if len(c.opts.Wrapper) > 0 {
		return
	}
	for _, name := range c.serverNames() {
		var server mcpServer
		_ = json.Unmarshal(c.servers[name], &server) // loadUserServers has warned of a bad entry
		if server.Command == "" || strings.ContainsAny(server.Command, "/$") {
			continue
		}
		if _, err := exec.LookPath(server.Command); err != nil {
			c.warnOfConfig(`the server %q cannot start, since its command is not on the PATH: `+
				`install it, and put any arguments in "args"`, name)
		}
	}
}

func (c *CLI) checkProgram(ctx context.Context, it *boucle.Iteration) []boucle.Finding {
	area := "model " + c.String()
	ready, err := c.check(ctx, it.Dir)
	message := c.Program() + " is there, and reports no missing login"
	if ready.payer != "" {
		message += "; calls are billed to " + ready.payer
	}
	findings := []boucle.Finding{boucle.Checked(area, err, message)}
	if ready.warning != "" {
		findings = append(findings, boucle.Warning(area, ready.warning))
	}
	return findings
}

// SelfCheck passes the call on to each runner. What is wrong with any but the
// first is only a warning, since the agent runs without them.
func (f Fallback) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if len(f.Runners) == 0 {
		return nil
	}
	findings := parts.Check(ctx, f.Runners[0], scope, it)
	for _, spare := range f.Runners[1:] {
		findings = append(findings, parts.CheckSpare(ctx, spare, scope, it)...)
	}
	return findings
}

// SelfCheck passes the call on to each model. What is wrong with one is only a
// warning, since the agent runs without advice.
func (p Panel) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	for _, model := range p.Models {
		findings = append(findings, parts.CheckSpare(ctx, model, scope, it)...)
	}
	return findings
}
