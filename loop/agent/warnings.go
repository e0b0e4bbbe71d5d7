package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/llm"
)

// warnOfOlderFiles warns of files to which the older programs gave a meaning.
func (w *wiring) warnOfOlderFiles() {
	warn := func(file, advice string) {
		if w.exists(file) {
			w.warnf("%s has no built-in meaning here: %s", file, advice)
		}
	}
	if len(w.Alerts.Channels) == 0 && w.Inbox.Chat == nil {
		warn("send-email.py", "use [alerts.email] or [alerts] command")
	}
	if w.Linear == nil {
		warn("auth-linear.sh",
			`name it in a [credentials.linear] table with type = "command", and set [linear] credential`)
	}
	warn("improve", fmt.Sprintf("keep lessons with %s, and see failures with %s",
		w.command("memory remember"), w.command("stats")))
}

// warnOfMissingPaths warns of a path that was chosen, and so may be mistyped.
func (w *wiring) warnOfMissingPaths() {
	warn := func(key, chosen, usual string) {
		if chosen != usual && !w.exists(chosen) {
			w.warnf("%s: there is no %s: create it, or fix that key", key, chosen)
		}
	}
	warn("loop.context_dir", w.toml.Loop.ContextDir, config.DefaultContextDir)
	warn("loop.hooks_dir", w.toml.Loop.HooksDir, config.DefaultHooksDir)
	warn("memory.state_file", w.StateFile.Path(w.Config.Dir), filepath.Join(w.toml.Memory.Dir, "HOT.md"))
}

// programByProvider gives the program that serves each llm.provider that has one.
var programByProvider = map[string]string{
	"claude": "claude", "claude-code": "claude", "anthropic": "claude",
	"codex": "codex", "openai": "codex",
	"gemini": "gemini", "google": "gemini",
}

// warnOfModelSettings warns of settings that seem to choose something, and do not.
func (w *wiring) warnOfModelSettings() {
	program := w.toml.Agent.Model
	cli, isProgram := w.ownModel.(*llm.CLI)
	if isProgram {
		program = cli.Program()
	}
	provider := strings.ToLower(strings.TrimSpace(w.toml.LLM.Provider))
	if provider != "" && len(w.toml.LLM.Command) == 0 && programByProvider[provider] != program {
		w.warnf("[llm] provider = %q has no effect, so the prompt goes to %s: choose a model with [agent] model, "+
			"or another program with [llm] command", w.toml.LLM.Provider, program)
	}
	servers := w.source.files[mcpFile]
	hasServers := strings.Contains(servers, `"command"`) || strings.Contains(servers, `"url"`)
	if hasServers && !w.toml.MCP.Enable {
		w.warnf("the servers in %s are not used: set [mcp] enable = true, or remove the file", mcpFile)
	}
	if hasServers && w.toml.MCP.Enable && !isProgram {
		w.warnf("the servers in %s are for the CLIs, so %s does not get their tools", mcpFile, program)
	}
}

func (w *wiring) exists(path string) bool {
	_, err := os.Stat(w.path(path))
	return err == nil
}
