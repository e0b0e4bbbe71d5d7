package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/llm"
)

func (w wiring) path(p string) string { return paths.In(w.Config.Dir, p) }

// inside returns p relative to the agent folder, if it is in there.
func (w wiring) inside(p string) (string, bool) {
	rel, err := filepath.Rel(w.Config.Dir, w.path(p))
	return rel, err == nil && filepath.IsLocal(rel)
}

func (w wiring) model(name string) *llm.CLI { return llm.New(w.options(name)) }

func (w wiring) options(model string) llm.Options {
	c := w.c
	opts := llm.Options{Model: model, PassEnv: c.LLM.PassEnv, Wrapper: c.LLM.Wrapper, Ambient: c.LLM.Ambient, IdleTimeout: c.Loop.IdleTimeout.Duration()}
	if c.MCP.Enable {
		opts.MCPConfig = []byte(w.files[mcpFile])
	}
	if info, err := os.Stat(w.path(".codex-home")); err == nil && info.IsDir() {
		opts.Env = []string{"CODEX_HOME=" + w.path(".codex-home")}
	}
	return opts
}

func (w wiring) models() {
	c, cfg, tools := w.c, &w.Config, w.allowedTools()
	var runners []boucle.LLMRunner
	for i, name := range append([]string{c.Agent.Model}, c.LLM.Fallback...) {
		opts := w.options(name)
		opts.AllowedTools = tools
		m := llm.New(opts)
		if i == 0 && len(c.LLM.Command) > 0 {
			opts.Model = ""
			m = llm.Command(c.LLM.Command, opts)
		}
		w.Models, runners = append(w.Models, m), append(runners, m)
	}
	if cfg.Runner = (llm.Fallback{Runners: runners}); len(runners) == 1 {
		cfg.Runner = runners[0]
	}
	w.Panel = &llm.Panel{Chair: runners[0], Timeout: c.Consult.Timeout.Duration(), MaxCostUSD: c.Budget.IterationUSD}
	for _, name := range c.Consult.Models {
		w.Panel.Models = append(w.Panel.Models, w.model(name))
	}
	if len(w.Panel.Models) > 0 {
		cfg.Tools = append(cfg.Tools, w.Panel.Tool())
	}
	w.EnvNames = append(w.EnvNames, c.LLM.PassEnv...)
	cfg.System, cfg.LogDir = w.identity(), w.path(c.Loop.LogDir)
	cfg.MaxTokens, cfg.MaxCostUSD, cfg.ModelTimeout = c.Loop.MaxTokens, c.Budget.IterationUSD, c.Loop.LLMTimeout.Duration()
	cfg.SourceTimeout = max(loop.DefaultSourceTimeout, c.Loop.ScriptTimeout.Duration()+90*time.Second)
	cfg.CommitName, cfg.CommitEmail = c.Git.CommitName, c.Git.CommitEmail
}

func (w wiring) sources() {
	c, cfg := w.c, &w.Config
	if store, err := broca.Open(w.path(c.Memory.Dir)); err != nil {
		w.Err = cmp.Or(w.Err, fmt.Errorf("[memory] dir: %w", err))
	} else {
		w.Memory, cfg.Memory = store, store
	}
	screen := contextsrc.Screen{FailOpen: c.Security.ScreenFailOpen, StateDir: filepath.Join(cfg.StateDir, "withheld")}
	if c.Security.ScreenModel != "" {
		screen.Runner = w.model(c.Security.ScreenModel)
	}
	w.Screen = screen
	screened := func(src boucle.ContextSource) boucle.ContextSource {
		screen.Source = src
		return screen
	}
	w.ContextScripts = &contextsrc.Scripts{Dir: c.Loop.ContextDir, Timeout: c.Loop.ScriptTimeout.Duration()}
	cfg.Sources = []boucle.ContextSource{contextsrc.Goals{}, w.StateFile}
	if c.Memory.RecallTokens > 0 {
		cfg.Sources = append(cfg.Sources, screened(contextsrc.Recall{For: slices.Clone(cfg.Sources), MaxTokens: c.Memory.RecallTokens}))
	}
	cfg.Sources = append(cfg.Sources, contextsrc.Actions{}, screened(w.Outbox), screened(w.ContextScripts))
	if w.Linear != nil {
		cfg.Sources = append(cfg.Sources, screened(w.Linear))
	}
	cfg.Sources = append(cfg.Sources, contextsrc.System{Memory: w.StateFile})
	w.noteLeftovers()
	w.noteMissing()
}

func (w wiring) hooks() {
	c, timeout := w.c, w.c.Loop.ScriptTimeout.Duration()
	if w.Guard.Protected = c.Security.Protected; c.Security.Protected == nil {
		w.Guard.Protected = w.protected()
	}
	w.StateFile = contextsrc.Memory{Dir: c.Memory.Dir, StateFile: c.Memory.StateFile}
	w.Budget = &hooks.Budget{DailyUSD: c.Budget.DailyUSD, DailyTokens: c.Budget.DailyTokens}
	w.HookScripts = &hooks.Scripts{Dir: c.Loop.HooksDir, Timeout: timeout}
	w.Plugins = &hooks.Plugins{AgentDir: w.Config.Dir, MemoryDir: c.Memory.Dir, Timeout: timeout}
	w.Config.Hooks = []boucle.Hook{boucle.HookFunc(w.prepare), w.Guard, hooks.Secrets{Allow: c.Security.AllowSecrets}, w.Budget, w.HookScripts, w.Plugins, w.Outbox}
	if c.Loop.StallAfter > 0 {
		memory, _ := w.inside(c.Memory.Dir)
		state, _ := w.inside(w.StateFile.Path(w.Config.Dir))
		w.Config.Hooks = append(w.Config.Hooks, hooks.Stall{
			After: c.Loop.StallAfter, Backoff: max(time.Hour, 4*w.Interval), Ignore: []string{state, memory + "/journal", memory + "/INDEX.md"},
		})
	}
	w.Config.Hooks = append(w.Config.Hooks, w.Alerts)
}

// protected lists what governs the agent, and whatever the loop itself runs.
func (w wiring) protected() []string {
	c := w.c
	patterns := []string{config.FileName, toolsFile, mcpFile, ".mcp.json", ".claude", ".gemini", ".codex", ".codex-home/config.toml", "plugins"}
	named := slices.Concat(c.LLM.Command, c.LLM.Wrapper, c.Alerts.Command)
	for _, cred := range c.Credentials {
		named = append(named, cred.Command...)
	}
	// Other words of a command may name a file that it writes.
	named = slices.DeleteFunc(named, func(word string) bool {
		info, err := os.Stat(w.path(word))
		return err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && !slices.Contains([]string{".sh", ".py", ".rb", ".js", ".mjs", ".pl"}, filepath.Ext(word))
	})
	for _, p := range append(named, c.Loop.HooksDir, c.Loop.ContextDir) {
		if rel, ok := w.inside(p); ok && rel != "." {
			patterns = append(patterns, rel)
		}
	}
	return patterns
}

// prepare is the first hook. It runs nothing that is in the folder.
func (w wiring) prepare(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage == boucle.StagePreRun && w.Err != nil { // after the pull, which may bring the mend
		return &boucle.Failure{Reason: boucle.ReasonConfig, Err: w.Err}
	}
	if stage != boucle.StageStart {
		return nil
	}
	w.noteSecrets(ctx, it)
	for _, warning := range w.Warnings {
		it.Logger.Warn(warning)
	}
	if it.DryRun || w.Err != nil || w.LastGood {
		return nil
	}
	if err := w.copies().Save(lastGoodKey, w.files); err != nil {
		return &boucle.Failure{Reason: boucle.ReasonState, Err: err}
	}
	return nil
}

// noteSecrets tells it of the secrets that are at hand without asking anyone.
func (a *Agent) noteSecrets(ctx context.Context, it *boucle.Iteration) {
	for _, kv := range os.Environ() {
		name, value, _ := strings.Cut(kv, "=")
		last := name[strings.LastIndexByte(name, '_')+1:]
		if slices.Contains([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, last) && len(value) >= 12 && !strings.ContainsAny(value[:1], "/~.") {
			it.AddSecret(value)
		}
	}
	for _, p := range a.Credentials {
		switch p.(type) {
		case credentials.Env, credentials.File:
			c, _ := p.Credential(ctx) // a failure is for whoever needs it
			it.AddSecret(c.Secret())
		}
	}
}
