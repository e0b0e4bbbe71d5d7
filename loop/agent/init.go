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

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

//go:embed template
var template embed.FS

// olderNames maps a file of the template to the files of an older folder that it would displace.
var olderNames = map[string][]string{
	"memory/HOT.md":     {"memory/STATE.md", "memory/state.md", "STATE.md", "HOT.md"},
	"goals/01-first.md": {"GOALS.md", "goals"},
}

// Init makes dir an agent folder, and a git repository unless it is in one. It
// overwrites nothing, and returns the files that it created. The name defaults
// to the folder's.
func Init(ctx context.Context, dir, name string) (created []string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	files, err := missingFiles(dir, cmp.Or(name, filepath.Base(dir)))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(file.content), 0o666); err != nil {
			return nil, err
		}
		created = append(created, file.name)
	}
	if err := ensureRepository(ctx, dir); err != nil {
		return created, err
	}
	if slices.Contains(created, config.FileName) {
		startAnew(dir)
	}
	return created, nil
}

// startAnew keeps a new agent from the state of an earlier one at its path. Trouble
// with the state folder is no reason to fail here, since the first run reports it.
func startAnew(dir string) {
	if dir, err := filepath.EvalSymlinks(dir); err == nil {
		_ = statedir.StartAnew(dir)
	}
}

type newFile struct{ name, content string }

// missingFiles returns the files of the template that dir should get.
func missingFiles(dir, agentName string) ([]newFile, error) {
	quotedName, err := json.Marshal(agentName) // a JSON string is a TOML string too
	if err != nil {
		return nil, err
	}
	fillIn := strings.NewReplacer("{{quoted name}}", string(quotedName), "{{name}}", agentName)

	var files []newFile
	err = fs.WalkDir(template, "template", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, "template/")
		if name == "gitignore" { // under its real name, it would apply to this repository
			name = ".gitignore"
		}
		if !needsFile(dir, name) {
			return nil
		}
		content, err := template.ReadFile(path)
		if err != nil {
			return err
		}
		files = append(files, newFile{name: name, content: fillIn.Replace(string(content))})
		return nil
	})
	return files, err
}

// needsFile reports whether the template's file of that name can be added to
// dir without changing what is there.
func needsFile(dir, name string) bool {
	exists := func(file string) bool {
		_, err := os.Lstat(filepath.Join(dir, file))
		return err == nil
	}
	// An agent that has run without a tool list would get other tools from a new one.
	if name == toolsFile && exists(config.FileName) {
		return false
	}
	return !exists(name) && !slices.ContainsFunc(olderNames[name], exists)
}

func ensureRepository(ctx context.Context, dir string) error {
	_, err := git.Open(ctx, dir)
	if !errors.Is(err, git.ErrNoRepo) {
		return err
	}
	repo := &git.Repo{Dir: dir}
	_, err = repo.Run(ctx, "init", "-q", "-b", "main")
	return err
}
