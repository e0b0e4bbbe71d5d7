package agent

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// templates has the files of a new agent in template/, and in repotemplate/ those that take their
// place for an agent that works in a repository.
//
//go:embed template repotemplate
var templates embed.FS

const firstGoal = "goals/01-first.md"

// olderNames maps a file of the template to the files of an older folder that it would displace.
var olderNames = map[string][]string{
	"memory/HOT.md": {"memory/STATE.md", "memory/state.md", "STATE.md", "HOT.md"},
	firstGoal:       {"GOALS.md", "goals"},
}

// Init makes dir an agent folder, and a git repository unless it is in one. It
// overwrites nothing, and returns the files that it created. The name defaults
// to the folder's.
func Init(ctx context.Context, dir, name string) (created []string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	files, err := readTemplate("template", dir, name, nil)
	if err != nil {
		return nil, err
	}
	return writeMissing(ctx, dir, files)
}

// writeMissing gives dir those of files that it lacks, and a repository.
func writeMissing(ctx context.Context, dir string, files map[string]string) (created []string, err error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return !needsFile(dir, name) })
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(files[name]), 0o666); err != nil {
			return nil, err
		}
		created = append(created, name)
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

// readTemplate returns the files of a template by their names, filled in for the agent in dir. More
// holds further placeholders, each followed by what it stands for.
func readTemplate(template, dir, agentName string, more []string) (map[string]string, error) {
	agentName = cmp.Or(agentName, filepath.Base(dir))
	blanks := append([]string{"{{quoted name}}", quote(agentName), "{{name}}", agentName}, more...)
	fillIn := strings.NewReplacer(blanks...)

	files := map[string]string{}
	err := fs.WalkDir(templates, template, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, template+"/")
		if name == "gitignore" { // under its real name, it would apply to this repository
			name = ".gitignore"
		}
		content, err := templates.ReadFile(path)
		files[name] = fillIn.Replace(string(content))
		return err
	})
	return files, err
}

// quote makes a TOML string, which a JSON string is too.
func quote(s string) string {
	quoted, _ := json.Marshal(s) // every string can be marshalled
	return string(quoted)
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
