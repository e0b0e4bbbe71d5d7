package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// sha256Length is the length of a commit's name in a repository that uses SHA-256.
const sha256Length = 64

// Scratch makes dir a new repository that shares the objects of r, and none of
// its configuration, hooks or refs. Whatever was at dir is removed. The
// receiver has to come from [Open].
func (r *Repo) Scratch(dir string) (*Repo, error) {
	if err := RemoveScratch(dir); err != nil {
		return nil, err
	}
	gitDir := filepath.Join(dir, ".git")
	objects := filepath.Join(r.CommonDir, "objects")
	for name, content := range r.scratchFiles(objects) {
		path := filepath.Join(gitDir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	env := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dir, "GIT_OBJECT_DIRECTORY=" + objects}
	return &Repo{Dir: dir, Env: slices.Concat(r.Env, env)}, nil
}

// RemoveScratch removes dir, also where a program has left folders in it that may
// not be written or read, as Go does with its module cache. It follows no link.
func RemoveScratch(dir string) error {
	if err := os.RemoveAll(dir); err == nil {
		return nil
	}
	// The walk comes to each folder before it reads it. What cannot be opened up
	// makes the removal below fail, which names it.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// scratchFiles returns the content of a scratch repository's .git folder.
func (r *Repo) scratchFiles(objects string) map[string]string {
	// A clean-up from the scratch repository would take the real one's objects for unused.
	config := "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	if len(r.Head) == sha256Length {
		config += "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/main\n",
		"config":                  config,
		"refs/heads/.keep":        "",
		"objects/info/alternates": objects + "\n",
	}
	if r.Head != "" {
		files["refs/heads/local"] = r.Head + "\n" // so that a fetch brings only what is new
	}
	if shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	return files
}
