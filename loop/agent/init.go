package agent

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/git"
)

//go:embed template
var template embed.FS

// older names the files of an older folder that a new one would displace.
var older = map[string][]string{
	"memory/HOT.md":     {"memory/STATE.md", "memory/state.md", "STATE.md", "HOT.md"},
	"goals/01-first.md": {"GOALS.md", "goals"},
}

// Init makes dir an agent folder, and a git repository unless it is in one. It
// overwrites nothing, and returns the files that it created. The name defaults
// to the folder's.
func Init(ctx context.Context, dir, name string) (created []string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	name = cmp.Or(name, filepath.Base(dir))
	quoted, _ := json.Marshal(name) // which is a TOML string too
	exists := func(file string) bool {
		_, err := os.Lstat(filepath.Join(dir, file))
		return err == nil
	}
	configured := exists(config.FileName)
	err = fs.WalkDir(template, "template", func(path string, d fs.DirEntry, err error) error {
		file := strings.Replace(strings.TrimPrefix(path, "template/"), "gitignore", ".gitignore", 1)
		// An agent that has run without a tool list would get other tools from a new one.
		if err != nil || d.IsDir() || exists(file) || slices.ContainsFunc(older[file], exists) || configured && file == toolsFile {
			return err
		}
		data, _ := template.ReadFile(path)
		content := strings.NewReplacer("{{quoted name}}", string(quoted), "{{name}}", name).Replace(string(data))
		created = append(created, file)
		return cmp.Or(os.MkdirAll(filepath.Join(dir, filepath.Dir(file)), 0o777), os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666))
	})
	if err != nil {
		return nil, err
	}
	if _, err = git.Open(ctx, dir); errors.Is(err, git.ErrNoRepo) {
		_, err = (&git.Repo{Dir: dir}).Run(ctx, "init", "-q", "-b", "main")
	}
	return created, err
}
