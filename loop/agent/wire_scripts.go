package agent

import (
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
)

// wireScripts makes the parts that run the scripts in the agent folder.
func (w *wiring) wireScripts() {
	timeout := w.toml.Loop.ScriptTimeout.Duration()
	w.ContextScripts = &contextsrc.Scripts{Dir: w.toml.Loop.ContextDir, Timeout: timeout}
	w.HookScripts = &hooks.Scripts{Dir: w.toml.Loop.HooksDir, Timeout: timeout}
	w.Plugins = &hooks.Plugins{AgentDir: w.Config.Dir, MemoryDir: w.toml.Memory.Dir, Timeout: timeout}
}
