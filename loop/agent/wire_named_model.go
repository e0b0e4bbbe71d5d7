package agent

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/llm/chat"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

// model returns the runner for a name: that of its [models.NAME] table, or else the
// program that the name itself suggests.
func (w *wiring) model(name string, allowedTools []string) boucle.LLMRunner {
	table, isDefined := w.toml.Model(name)
	if !isDefined {
		runner := llm.New(w.modelOptions(name, allowedTools))
		w.warnOfStrayModel(name, runner.Program())
		return runner
	}
	opts := w.modelOptions(table.ID, allowedTools)
	opts.Args = table.Args
	switch table.CLI {
	case config.CLIClaude:
		return llm.Claude(opts)
	case config.CLICodex:
		return llm.Codex(opts)
	case config.CLIGemini:
		return llm.Gemini(opts)
	}
	return w.apiModel(strings.TrimSpace(name), table)
}

func (w *wiring) apiModel(name string, table config.Model) *chat.Runner {
	runner := &chat.Runner{
		Name:          name,
		Model:         &chat.Endpoint{URL: table.URL, ID: table.ID, Credential: w.Credentials[table.Credential]},
		ContextTokens: table.ContextTokens,
		MaxTurns:      table.MaxTurns,
		IdleTimeout:   w.toml.Loop.IdleTimeout.Duration(),
		Toolbox:       w.Toolbox,
	}
	if table.InputUSD != nil {
		runner.Prices = &chat.Prices{InputUSD: *table.InputUSD, OutputUSD: *table.OutputUSD}
	}
	return runner
}

// wireToolbox says what a model may do whose tools Boucle runs itself.
func (w *wiring) wireToolbox(allowedTools []string) {
	w.Toolbox = toolbox.Box{
		AllowedTools: allowedTools,
		PassEnv:      w.toml.LLM.PassEnv,
		Wrapper:      w.fromAnyFolder(w.toml.LLM.Wrapper),
	}
	// A variable that is passed on for a CLI may hold the key of a model.
	for _, model := range w.toml.Models {
		if w.toml.Credentials[model.Credential].Type == config.TypeEnv {
			w.Toolbox.Withhold = append(w.Toolbox.Withhold, w.Credentials[model.Credential])
		}
	}
}

// othersModel matches the start of a name that is not one of Claude's. It is only warned of,
// since a gateway behind Claude may serve any name.
const othersModel = `(?i)^(o\d|ollama|openai|openrouter|vllm|lmstudio|llama|qwen|deepseek|mistral|gemma|kimi|glm|grok)`

// warnOfStrayModel warns of a name without a table that was hardly meant for the program that gets it.
func (w *wiring) warnOfStrayModel(name, program string) {
	tables := slices.Sorted(maps.Keys(w.toml.Models))
	meant, _ := config.Nearest(name, tables)
	for _, table := range tables {
		if model := w.toml.Models[table]; model.ID == name && model.CLI != program {
			meant = table
		}
	}
	if meant != "" {
		w.warnf("the model %q goes to %s, as no table has that name: did you mean [models.%s]?", name, program, meant)
		return
	}
	if program == config.CLIClaude && regexp.MustCompile(othersModel).MatchString(name) {
		w.warnf(`the model %q goes to claude: to send it elsewhere, add [models.%[1]q] with its id, and with `+
			`url = "http://localhost:11434/v1" for Ollama or another API, or cli = "codex" for a program`, name)
	}
}
