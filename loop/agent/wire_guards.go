package agent

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// wireGuards sets up what protects files, limits spending and screens outside text.
func (w *wiring) wireGuards() {
	security := w.toml.Security
	w.Guard.Protected = security.Protected
	if security.Protected == nil {
		w.Guard.Protected = w.defaultProtected()
	}
	w.wireNotSecrets()
	w.Budget = &hooks.Budget{DailyUSD: w.toml.Budget.DailyUSD, DailyTokens: w.toml.Budget.DailyTokens}
	w.Screen = contextsrc.Screen{
		FailOpen: security.ScreenFailOpen,
		StateDir: filepath.Join(w.Config.StateDir, layout.WithheldDir),
	}
	if security.ScreenModel != "" {
		w.Screen.Runner = w.model(security.ScreenModel, nil)
	}
}

// wireNotSecrets exempts the listed variables, but for those of a configured credential.
func (w *wiring) wireNotSecrets() {
	credentialOf := map[string]string{}
	for name, credential := range w.toml.Credentials {
		if credential.Type == config.TypeEnv {
			credentialOf[credential.Name] = name
		}
	}
	for _, variable := range w.toml.Security.NotSecrets {
		if name, isCredential := credentialOf[variable]; isCredential {
			w.warnf("[security] not_secrets lists %s, which [credentials.%s] reads, so it stays a secret: "+
				"take it off the list", variable, name)
			continue
		}
		w.notSecrets = append(w.notSecrets, variable)
	}
}

// screened puts the agent's screen in front of a source.
func (w *wiring) screened(source boucle.ContextSource) boucle.ContextSource {
	screen := w.Screen
	screen.Source = source
	return screen
}

// defaultProtected lists what governs the agent, and whatever the loop itself runs.
func (w *wiring) defaultProtected() []string {
	// The script folders are protected under the names that this agent gives them.
	patterns := slices.DeleteFunc(hooks.DefaultProtected(), func(pattern string) bool {
		return pattern == config.DefaultHooksDir || pattern == config.DefaultContextDir
	})
	programs := w.programsOf(w.toml)
	// A notice that waits will run the commands of an earlier configuration.
	if notice, waits := w.waitingNotice(); waits {
		if earlier, _, err := config.Parse(notice.Config); err == nil {
			programs = append(programs, w.programsOf(earlier)...)
		}
	}
	for _, p := range append(programs, w.toml.Loop.HooksDir, w.toml.Loop.ContextDir) {
		if rel, inside := w.relative(p); inside && rel != "." {
			patterns = append(patterns, rel)
		}
	}
	return patterns
}

// programsOf returns the words of a configuration's commands that name a program.
// Other words may name a file that the command writes.
func (w *wiring) programsOf(toml *config.Config) []string {
	words := slices.Concat(toml.LLM.Command, toml.LLM.Wrapper, toml.Alerts.Command)
	for _, credential := range toml.Credentials {
		words = append(words, credential.Command...)
	}
	return slices.DeleteFunc(words, func(word string) bool { return !isProgram(w.path(word)) })
}

// isProgram reports whether path is a file that is executable or named like a script.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	scriptExtensions := []string{".sh", ".py", ".rb", ".js", ".mjs", ".pl"}
	return info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, filepath.Ext(path))
}

// stallCheck returns the hook that backs off when only the agent's notes to itself change.
func (w *wiring) stallCheck() hooks.Stall {
	const coldFile = "COLD.md"
	// A path outside the agent folder matches no change, so it needs no check.
	memory, _ := w.relative(w.toml.Memory.Dir)
	stateFile, _ := w.relative(w.StateFile.Path(w.Config.Dir))
	return hooks.Stall{
		After:   w.toml.Loop.StallAfter,
		Backoff: max(time.Hour, 4*w.Interval),
		Ignore: []string{
			stateFile,
			filepath.Dir(stateFile) + "/" + coldFile,
			memory + "/" + coldFile,
			memory + "/journal",
			memory + "/INDEX.md",
		},
		Settings: []string{config.FileName, toolsFile, mcpFile, w.toml.Agent.SystemPrompt},
	}
}
