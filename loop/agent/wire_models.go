package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/llm"
)

// codexHome is a folder in the agent's that, if it exists, holds Codex's login and settings.
const codexHome = ".codex-home"

// wireModels makes the runner, with its fallbacks, and the panel to consult.
func (w *wiring) wireModels() {
	allowedTools := w.allowedTools()
	w.Models = []*llm.CLI{w.mainModel(allowedTools)}
	for _, name := range w.toml.LLM.Fallback {
		w.Models = append(w.Models, llm.New(w.modelOptions(name, allowedTools)))
	}
	w.Config.Runner = inOrder(w.Models)
	w.Config.System = w.systemPrompt()
	w.EnvNames = append(w.EnvNames, w.toml.LLM.PassEnv...)

	w.Panel = &llm.Panel{
		Chair:      w.Models[0],
		Timeout:    w.toml.Consult.Timeout.Duration(),
		MaxCostUSD: w.toml.Budget.IterationUSD,
	}
	for _, name := range w.toml.Consult.Models {
		w.Panel.Models = append(w.Panel.Models, llm.New(w.modelOptions(name, nil)))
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
	if w.Panel == nil || len(w.Models) == 0 {
		return
	}
	configured := boucle.LLMRunner(w.Models[0])
	first := w.Config.Runner
	if fallback, ok := first.(llm.Fallback); ok && len(fallback.Runners) > 0 {
		first = fallback.Runners[0]
	}
	if w.Panel.Chair == configured {
		w.Panel.Chair = first
	}
}

func (w *wiring) mainModel(allowedTools []string) *llm.CLI {
	if len(w.toml.LLM.Command) > 0 {
		return llm.Command(w.fromAnyFolder(w.toml.LLM.Command), w.modelOptions("", allowedTools))
	}
	return llm.New(w.modelOptions(w.toml.Agent.Model, allowedTools))
}

// inOrder returns a runner that tries each model until one answers.
func inOrder(models []*llm.CLI) boucle.LLMRunner {
	if len(models) == 1 {
		return models[0]
	}
	var fallback llm.Fallback
	for _, model := range models {
		fallback.Runners = append(fallback.Runners, model)
	}
	return fallback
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
