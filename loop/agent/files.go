package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop"
)

const (
	toolsFile   = "allowed-tools.txt"
	mcpFile     = "mcp-config.json"
	lastGoodKey = "last-good"
)

// files holds the text of the files that govern an agent, by name.
type files map[string]string

func (a *Agent) copies() *boucle.State {
	return boucle.NewState(filepath.Join(a.Config.StateDir, "config"))
}

func readFiles(dir string) (files, error) {
	f := files{}
	for _, name := range []string{config.FileName, toolsFile, mcpFile} {
		source, err := textfile.Read(filepath.Join(dir, name))
		if err == nil {
			f[name] = source
		} else if name == config.FileName || !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return f, nil
}

// settle chooses between the folder's files and the last good copy.
func (a *Agent) settle() (files, *config.Config, error) {
	dir := a.Config.Dir
	// Looked at twice, since a run may start or end while the files are read.
	unsettled := func() bool { return loop.Unfinished(a.Config.StateDir) || a.Guard.Armed() }
	doubt := unsettled()
	f, readErr := readFiles(dir)
	doubt = doubt || unsettled()

	var c *config.Config
	if a.Err = readErr; readErr == nil {
		if c, a.Warnings, a.Err = config.Parse(f[config.FileName]); a.Err != nil {
			a.Err = fmt.Errorf("%s: %w", filepath.Join(dir, config.FileName), a.Err)
		}
	}
	if a.Err == nil && !doubt {
		return f, c, nil
	}
	var good files
	if a.copies().Load(lastGoodKey, &good) == nil && good != nil {
		if old, warnings, err := config.Parse(good[config.FileName]); err == nil {
			if a.LastGood = true; doubt {
				a.Err, a.Warnings = nil, warnings
			}
			return good, old, nil
		}
	}
	if errors.Is(readErr, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf(`there is no %s in %s: check the path, or run "boucle init" there`, config.FileName, dir)
	}
	if a.Err == nil {
		return f, c, nil
	}
	c, _, err := config.Parse("")
	return files{}, c, err
}

// allowedTools returns nil if there is no list.
func (w wiring) allowedTools() []string {
	source, ok := w.files[toolsFile]
	if !ok && w.c.Agent.AllowedTools == nil {
		return nil
	} else if !ok {
		source = strings.Join(w.c.Agent.AllowedTools, "\n")
	}
	rules := []string{}
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		if at := strings.LastIndex(line, " #"); at > strings.LastIndexByte(line, ')') {
			line = line[:at]
		}
		for _, rule := range config.Split(strings.TrimPrefix(line, "- ")) {
			tool, pattern, limited := strings.Cut(rule, "(")
			tool = strings.TrimSpace(tool)
			for known := range strings.FieldsSeq("Read Edit Write Glob Grep Bash WebFetch WebSearch NotebookEdit TodoWrite Task Agent") {
				if strings.EqualFold(tool, known) { // the CLI would drop it in silence
					tool = known
				}
			}
			if strings.ContainsAny(tool, " \t") || strings.HasPrefix(tool, "-") || limited && !strings.HasSuffix(pattern, ")") {
				w.Warnings = append(w.Warnings, fmt.Sprintf("%s: %q is ignored: write one rule to a line, such as Read or Bash(git diff *)", toolsFile, rule))
				continue
			}
			if limited {
				tool += "(" + pattern
			}
			rules = append(rules, tool)
		}
	}
	if len(rules) == 0 {
		w.Warnings = append(w.Warnings, toolsFile+" allows no tool, so the model cannot read or edit a file: list some, or remove the file")
	}
	return rules
}

// identity reads the system prompt, which need not exist under its usual name.
func (w wiring) identity() string {
	system, err := textfile.Read(w.path(w.c.Agent.SystemPrompt))
	if err != nil && (w.c.Agent.SystemPrompt != "system-prompt.md" || !errors.Is(err, fs.ErrNotExist)) {
		w.Err = cmp.Or(w.Err, fmt.Errorf("[agent] system_prompt: %w", err))
	}
	return system
}

// noteLeftovers warns of what the older programs gave a meaning to.
func (w wiring) noteLeftovers() {
	for _, old := range []struct {
		name     string
		replaced bool
		advice   string
	}{
		{"send-email.py", len(w.Alerts.Channels) > 0, "use [alerts.email] or [alerts] command"},
		{"auth-linear.sh", w.Linear != nil, `name it in a [credentials.linear] table with type = "command", and set [linear] credential`},
		{"improve", false, `keep lessons with "boucle memory remember", and see failures with "boucle stats"`},
	} {
		if _, err := os.Stat(w.path(old.name)); err == nil && !old.replaced {
			w.Warnings = append(w.Warnings, old.name+" has no built-in meaning here: "+old.advice)
		}
	}
}

// noteMissing warns of a path that was chosen, and so may be mistyped.
func (w wiring) noteMissing() {
	c := w.c
	for _, p := range []struct{ key, path, usual string }{
		{"loop.context_dir", c.Loop.ContextDir, "context.d"},
		{"loop.hooks_dir", c.Loop.HooksDir, "hooks"},
		{"memory.state_file", w.StateFile.Path(w.Config.Dir), filepath.Join(c.Memory.Dir, "HOT.md")},
	} {
		if _, err := os.Stat(w.path(p.path)); err != nil && p.path != p.usual {
			w.Warnings = append(w.Warnings, fmt.Sprintf("%s: there is no %s: create it, or mend that key", p.key, p.path))
		}
	}
}
