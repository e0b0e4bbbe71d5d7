package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/llm/chat"
)

// codexHome is a folder in the agent's that, if it exists, holds Codex's login and settings.
const codexHome = ".codex-home"

// wireModels makes the runner, with its fallbacks, and the panel to consult.
func (w *wiring) wireModels() {
	allowedTools := w.allowedTools()
	w.wireToolbox(allowedTools)
	runners := []boucle.LLMRunner{w.mainModel(allowedTools)}
	for _, name := range w.toml.LLM.Fallback {
		runners = append(runners, w.model(name, allowedTools))
	}
	for _, runner := range runners {
		if program, isProgram := runner.(*llm.CLI); isProgram {
			w.Models = append(w.Models, program)
		}
	}
	w.ownModel = runners[0]
	w.Config.Runner = w.ownModel
	if len(runners) > 1 {
		w.Config.Runner = llm.Fallback{Runners: runners}
	}
	w.Config.System = w.systemPrompt()
	w.fitPromptToContext()
	w.EnvNames = append(w.EnvNames, w.toml.LLM.PassEnv...)

	w.Panel = &llm.Panel{
		Chair:      w.ownModel,
		Timeout:    w.toml.Consult.Timeout.Duration(),
		MaxCostUSD: w.toml.Budget.IterationUSD,
	}
	for _, name := range w.toml.Consult.Models {
		w.Panel.Models = append(w.Panel.Models, w.model(name, nil))
	}
	w.offerConsultTool()
}

// offerConsultTool lets the model ask the panel, once that has anyone on it.
func (w *wiring) offerConsultTool() {
	if w.consultOffered || w.Panel == nil || len(w.Panel.Models) == 0 {
		return
	}
	w.consultOffered = true
	w.Config.Tools = append(w.Config.Tools, w.Panel.Tool())
}

// seatSwappedRunner makes a user's own runner the chair of the panel, in place
// of the configured model, which may not even be installed.
func (w *wiring) seatSwappedRunner() {
	if w.Panel == nil || w.ownModel == nil {
		return
	}
	first := w.Config.Runner
	if fallback, ok := first.(llm.Fallback); ok && len(fallback.Runners) > 0 {
		first = fallback.Runners[0]
	}
	if w.Panel.Chair == w.ownModel {
		w.Panel.Chair = first
	}
}

func (w *wiring) mainModel(allowedTools []string) boucle.LLMRunner {
	if len(w.toml.LLM.Command) > 0 {
		return llm.Command(w.fromAnyFolder(w.toml.LLM.Command), w.modelOptions("", allowedTools))
	}
	return w.model(w.toml.Agent.Model, allowedTools)
}

// fitPromptToContext leaves half of the model's context for its work, unless the prompt's budget is set.
func (w *wiring) fitPromptToContext() {
	runner, isAPI := w.ownModel.(*chat.Runner)
	if !isAPI || runner.ContextTokens == 0 || w.Config.MaxTokens != 0 {
		return
	}
	const minTokens, usualToolTokens = 500, 3000
	room := (runner.ContextTokens - usualToolTokens - text.Tokens(w.Config.System)) / 2
	w.Config.MaxTokens = min(max(room, minTokens), loop.DefaultMaxTokens)
}

func (w *wiring) modelOptions(model string, allowedTools []string) llm.Options {
	opts := llm.Options{
		Model:             model,
		AllowedTools:      allowedTools,
		PassEnv:           w.toml.LLM.PassEnv,
		Wrapper:           w.fromAnyFolder(w.toml.LLM.Wrapper),
		Ambient:           w.toml.LLM.Ambient,
		IdleTimeout:       w.toml.Loop.IdleTimeout.Duration(),
		SubscriptionShare: w.toml.Budget.SubscriptionShare,
	}
	if w.toml.MCP.Enable {
		opts.MCPConfig = []byte(w.source.files[mcpFile])
	}
	if info, err := os.Stat(w.path(codexHome)); err == nil && info.IsDir() {
		opts.Env = []string{"CODEX_HOME=" + w.path(codexHome)}
	}
	return opts
}

// systemPrompt reads the agent's identity, which need not exist under its usual name.
func (w *wiring) systemPrompt() string {
	file := w.toml.Agent.SystemPrompt
	prompt, err := textfile.Read(w.path(file))
	if errors.Is(err, fs.ErrNotExist) && file == config.DefaultSystemPrompt {
		return ""
	}
	if err != nil {
		w.fail(fmt.Errorf("[agent] system_prompt: %w", err))
	}
	return prompt
}
