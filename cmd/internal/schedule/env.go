package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/claudeenv"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/agent"
)

const envHeader = "# Variables for the scheduled job, as NAME=value. Nothing is expanded.\n"

// parseAssignment reads NAME=value, with or without "export" and quotes. Nothing
// in the value is expanded.
func parseAssignment(line string) (name, value string, ok bool) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
	name, value, ok = strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	if !ok || name == "" || strings.ContainsAny(name, "# \t") {
		return "", "", false
	}
	return name, parseValue(value), true
}

// parseValue takes off a pair of quotes, and a comment after the value. As in a
// shell, a "#" starts one only after a space, and not inside quotes.
func parseValue(s string) string {
	if inner, ok := unquote(s); ok {
		return inner
	}
	trimmed := strings.TrimSpace(s)
	quoted := strings.HasPrefix(trimmed, `"`) || strings.HasPrefix(trimmed, `'`)
	for i := 1; i < len(s); i++ {
		if s[i] != '#' || s[i-1] != ' ' && s[i-1] != '\t' {
			continue
		}
		if !quoted {
			return strings.TrimSpace(s[:i])
		}
		if inner, ok := unquote(s[:i]); ok {
			return inner
		}
	}
	return trimmed
}

// unquote returns what is between a pair of single or double quotes, and whether s is such a pair.
func unquote(s string) (string, bool) {
	s = strings.TrimSpace(s)
	for _, quote := range []string{`"`, `'`} {
		if len(s) >= 2 && strings.HasPrefix(s, quote) && strings.HasSuffix(s, quote) {
			return s[1 : len(s)-1], true
		}
	}
	return "", false
}

// ReadEnv reads a file of variables. Beside an error about some of its lines,
// it returns the variables of the others.
func ReadEnv(path string) (map[string]string, error) {
	source, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	vars := map[string]string{}
	var errs []error
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, value, ok := parseAssignment(line)
		if !ok {
			// The line is not shown, since it may be a secret.
			errs = append(errs, fmt.Errorf("%s, line %d, is ignored: write NAME=value", path, i+1))
			continue
		}
		vars[name] = value
	}
	return vars, errors.Join(errs...)
}

// WriteEnv sets variables in a private file, and keeps its other lines.
func WriteEnv(path string, vars map[string]string) error {
	source, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		source = envHeader
	} else if err != nil {
		return err
	}
	var b strings.Builder
	for line := range strings.Lines(source) {
		if name, _, ok := parseAssignment(line); !ok || vars[name] == "" {
			b.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if value := vars[name]; value != "" && !strings.ContainsAny(value, "\r\n") {
			fmt.Fprintf(&b, "%s='%s'\n", name, value)
		}
	}
	return atomicfile.WriteFile(path, []byte(b.String()), atomicfile.Options{Mode: 0o600})
}

// jobVariables returns those of this process's variables that a job needs.
func jobVariables(a *agent.Agent, withSecrets bool) map[string]string {
	// Without the choice of a provider, the job's prompts would go to another than this shell's.
	provider := claudeenv.Chosen(os.Getenv)
	names := append([]string{"CLAUDE_CONFIG_DIR", "CODEX_HOME"}, provider.Settings...)
	if withSecrets {
		names = slices.Concat(names, provider.Keys, a.EnvNames, []string{"CLAUDE_CODE_OAUTH_TOKEN"})
	}
	vars := map[string]string{}
	for _, variable := range proc.Env(names...) {
		name, value, _ := strings.Cut(variable, "=")
		endsWithLogin := name == "TERM" || name == "TMPDIR" || strings.HasPrefix(name, "XDG_SESSION")
		if !endsWithLogin {
			vars[name] = value
		}
	}
	return vars
}
