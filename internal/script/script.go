// Package script finds and launches the scripts in context.d, hooks and plugins.
package script

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// DefaultTimeout bounds a script's run.
	DefaultTimeout = time.Minute
	// MaxOutput is how much of a script's output is kept.
	MaxOutput = 256 << 10
)

var interpreters = map[string]string{".py": "python3", ".rb": "ruby", ".js": "node", ".mjs": "node", ".pl": "perl"}

// A Script is a file to run.
type Script struct {
	// Name is the file's name without its extension.
	Name string
	Path string
}

// List returns the scripts in dir by file name. A missing dir holds none.
func List(dir string) ([]Script, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var scripts []Script
	for _, f := range files {
		path := filepath.Join(dir, f.Name())
		if info, err := os.Stat(path); Clutter(f.Name()) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		scripts = append(scripts, Script{strings.TrimSuffix(f.Name(), filepath.Ext(f.Name())), path})
	}
	return scripts, err
}

// Clutter reports whether name is that of a dotfile, a README or a backup.
func Clutter(name string) bool {
	name = strings.ToLower(name)
	ext := filepath.Ext(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		strings.TrimSuffix(name, ext) == "readme" ||
		slices.Contains([]string{".bak", ".orig", ".rej", ".swp", ".swo", ".tmp", ".sample", ".disabled"}, ext)
}

// Command returns the command line that runs s with args, and a function to
// call afterwards. It goes by the execute bit, else the shebang, else the
// extension, else it uses bash.
func (s Script) Command(args ...string) (argv []string, cleanup func(), err error) {
	cleanup = func() {}
	f, err := os.Open(s.Path)
	if err != nil {
		return nil, cleanup, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, 4096))
	if err != nil {
		return nil, cleanup, err
	}
	head := textfile.Decode(raw)
	if strings.ContainsRune(head, 0) {
		if info, err := f.Stat(); err != nil || info.Mode()&0o111 == 0 {
			return nil, cleanup, fmt.Errorf("%s is not text: if it is a program, run chmod +x on it", s.Path)
		}
		return append([]string{s.Path}, args...), cleanup, nil
	}

	// Reading the shebang here, and not in the kernel, makes a script behave
	// the same with and without its execute bit, and on Linux and macOS.
	first, _, _ := strings.Cut(strings.TrimLeft(head, "\n"), "\n")
	if line, ok := strings.CutPrefix(first, "#!"); ok {
		argv = shebang(line)
	}
	if len(argv) == 0 && strings.EqualFold(filepath.Ext(s.Path), ".md") {
		return []string{"cat", s.Path}, cleanup, nil // bash would run its examples
	}
	if len(argv) == 0 {
		argv = []string{"bash"}
		if program, ok := interpreters[strings.ToLower(filepath.Ext(s.Path))]; ok {
			argv = []string{program}
		}
	}
	path := s.Path
	if firstRaw, _, _ := bytes.Cut(raw, []byte("\n")); !strings.HasPrefix(head, string(firstRaw)) {
		// Shells choke on CRLF and on a byte order mark.
		if path, cleanup, err = cleanCopy(s.Path); err != nil {
			return nil, cleanup, err
		}
	}
	return slices.Concat(argv, []string{path}, args), cleanup, nil
}

func shebang(line string) []string {
	words := strings.Fields(line)
	if len(words) > 1 && filepath.Base(words[0]) == "env" && strings.HasPrefix(words[1], "-S") {
		return []string{words[0], strings.TrimSpace(line[strings.Index(line, words[1]):])} // env splits it, quotes and all
	}
	return words
}

// cleanCopy puts the decoded script in a temporary folder, among links to its
// neighbours, so that it still finds them through its own path.
func cleanCopy(path string) (string, func(), error) {
	source, err := textfile.Read(path)
	if err != nil {
		return "", func() {}, err
	}
	tmp, err := os.MkdirTemp("", "boucle-script")
	if err != nil {
		return "", func() {}, err
	}
	dir := filepath.Dir(path)
	mirror := filepath.Join(tmp, filepath.Base(dir))
	clean := filepath.Join(mirror, filepath.Base(path))
	err = errors.Join(os.Mkdir(mirror, 0o700), os.WriteFile(clean, []byte(source), 0o600))
	for from, to := range map[string]string{filepath.Dir(dir): tmp, dir: mirror} {
		files, _ := os.ReadDir(from)
		for _, f := range files {
			// This fails, as it should, for the copy and its folder.
			_ = os.Symlink(filepath.Join(from, f.Name()), filepath.Join(to, f.Name()))
		}
	}
	return clean, func() { os.RemoveAll(tmp) }, err
}

// Vars returns the BOUCLE_* variables that tell a child about its iteration.
func Vars(it *boucle.Iteration) []string {
	vars := []string{"BOUCLE_ROOT=" + it.Dir, "BOUCLE_AGENT=" + it.Agent, "BOUCLE_ITERATION=" + it.ID}
	if it.DryRun {
		vars = append(vars, "BOUCLE_DRY_RUN=1")
	}
	return vars
}

// Pick returns the script called name, in any letter case. Of several, it
// prefers the one with no extension, then the extensions in the order given.
func Pick(scripts []Script, name string, extensions ...string) (Script, bool) {
	order := append([]string{""}, extensions...)
	var best Script
	bestRank := len(order) + 1
	for _, s := range scripts {
		rank := slices.Index(order, filepath.Ext(s.Path))
		if rank < 0 {
			rank = len(order)
		}
		if strings.EqualFold(s.Name, name) && rank < bestRank {
			best, bestRank = s, rank
		}
	}
	return best, best.Path != ""
}
