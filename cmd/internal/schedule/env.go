package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/boucle-go/boucle/internal/textfile"
)

// assignment reads NAME=value, with or without "export" and quotes. Nothing in
// the value is expanded.
func assignment(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if n := len(value); n >= 2 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
		value = value[1 : n-1]
	}
	return name, value, ok && name != "" && !strings.ContainsAny(name, "# \t")
}

// ReadEnv reads a file of variables.
func ReadEnv(path string) (map[string]string, error) {
	source, err := textfile.Read(path)
	vars := map[string]string{}
	for i, line := range strings.Split(source, "\n") {
		if name, value, ok := assignment(line); ok {
			vars[name] = value
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			// The line is not shown: it may be a secret.
			err = errors.Join(err, fmt.Errorf("%s, line %d, is ignored: write NAME=value", path, i+1))
		}
	}
	return vars, err
}

// WriteEnv sets variables in a private file, and keeps its other lines.
func WriteEnv(path string, set map[string]string) error {
	source, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		source, err = "# Variables for the scheduled job, as NAME=value. Nothing is expanded.\n", nil
	}
	if err != nil {
		return err
	}
	out := ""
	for line := range strings.Lines(source) {
		if name, _, ok := assignment(line); !ok || set[name] == "" {
			out += strings.TrimSuffix(line, "\n") + "\n"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if value := set[name]; value != "" && !strings.ContainsAny(value, "\r\n") {
			out += name + "='" + value + "'\n"
		}
	}
	return errors.Join(renameio.WriteFile(path, []byte(out), 0o600), os.Chmod(path, 0o600))
}
