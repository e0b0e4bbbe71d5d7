package hooks

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// pluginsDir is the folder of the plugins, in the agent folder.
	pluginsDir = "plugins"
	// maxHeader is how far into a plugin its description is looked for.
	maxHeader = 64 << 10
	// maxDescription and maxHelp bound what the model is told of each plugin.
	maxDescription = 300
	maxHelp        = 4000
	// stopDelay is how long a plugin has to end after SIGTERM, before it is killed.
	stopDelay = 5 * time.Second
)

// Plugins offers each script in an agent's plugins folder to the model, as
// the tool plugin_NAME. A plugin runs in the loop's environment, so it can
// hold credentials that the model does not.
type Plugins struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AgentDir is the agent folder.
	AgentDir string
	// MemoryDir is passed on as $BOUCLE_MEMORY. The default is "memory".
	MemoryDir string
	// Timeout bounds a call by the model. The default is a minute.
	Timeout time.Duration
}

// A Plugin is one script.
type Plugin struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is the file's name without its extension.
	Name string `json:"name"`
	// Path is the file.
	Path string `json:"path"`
	// Description is from the first line that starts "# description:".
	Description string `json:"description"`
	// Help is the first """ block, or else the comments below the description.
	Help string `json:"help,omitempty"`
}

func (p Plugins) dir() string { return filepath.Join(p.AgentDir, pluginsDir) }

func (p Plugins) env() []string {
	return []string{
		"BOUCLE_ROOT=" + p.AgentDir,
		"BOUCLE_PLUGINS=" + p.dir(),
		"BOUCLE_MEMORY=" + paths.In(p.AgentDir, cmp.Or(p.MemoryDir, "memory")),
	}
}

// List returns the plugins by name. Beside an error, it returns those that it found.
func (p Plugins) List() ([]Plugin, error) {
	scripts, err := script.List(p.dir())
	plugins := []Plugin{} // never nil, so that it is a list in JSON
	for _, s := range scripts {
		preferred, _ := script.Pick(scripts, s.Name, ".py", ".sh", ".rb")
		isPythonInternal := strings.HasPrefix(s.Name, "__")
		if s == preferred && !isPythonInternal {
			plugins = append(plugins, describePlugin(s))
		}
	}
	return plugins, err
}

func describePlugin(s script.Script) Plugin {
	source, _ := textfile.Read(s.Path) // a plugin that cannot be read says so when it is run
	description, help := parseHeader(text.Head(source, maxHeader))
	if block, ok := docstring(source); ok {
		help = block
	}
	return Plugin{
		Name:        s.Name,
		Path:        s.Path,
		Description: text.Line(description, maxDescription),
		Help:        text.Head(strings.TrimSpace(help), maxHelp),
	}
}

// parseHeader returns what follows "description:" in the first comment that
// starts so, and then the comments directly below that one.
func parseHeader(source string) (string, string) {
	lines := slices.Collect(strings.Lines(source))
	for i, line := range lines {
		comment, isComment := uncomment(line)
		key, description, _ := strings.Cut(comment, ":")
		if isComment && strings.EqualFold(strings.TrimSpace(key), "description") {
			return description, leadingComments(lines[i+1:])
		}
	}
	return "", ""
}

// leadingComments returns the text of the comments with which lines start.
func leadingComments(lines []string) string {
	var comments strings.Builder
	for _, line := range lines {
		comment, isComment := uncomment(line)
		if !isComment {
			break
		}
		comments.WriteString(strings.TrimPrefix(comment, " "))
	}
	return comments.String()
}

// uncomment returns line without a leading "#" or "//", and whether it had one.
func uncomment(line string) (string, bool) {
	comment := strings.TrimLeft(line, "#/")
	return comment, comment != line
}

// docstring returns the first block in triple quotes, if there is one.
func docstring(source string) (string, bool) {
	const quotes = `"""`
	_, rest, _ := strings.Cut(source, quotes)
	block, _, closed := strings.Cut(rest, quotes)
	return block, closed
}

// Run runs a plugin for a person: in the current folder, on this process's
// standard streams and with no time limit. A failure is an [*exec.ExitError].
func (p Plugins) Run(ctx context.Context, plugin Plugin, args []string) error {
	argv, cleanup, err := script.Script{Path: plugin.Path}.Command(args...)
	defer cleanup()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopDelay
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	// Python's caches would be changes to a protected folder.
	cmd.Env = slices.Concat(os.Environ(), p.env(), []string{"PYTHONDONTWRITEBYTECODE=1"})
	return cmd.Run()
}
