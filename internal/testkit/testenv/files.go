package testenv

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Dir returns a new folder, free of symbolic links, that holds the files
// given as name, content, name, content…
func Dir(t testing.TB, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	Write(t, dir, files...)
	return dir
}

// Agent returns a copy of one of the agent folders in testdata.
func Agent(t testing.TB, name string) string {
	t.Helper()
	dir := Dir(t)
	original := filepath.Join(Root(), "internal/testkit/testenv/testdata/agents", name)
	Must(t, os.CopyFS(dir, os.DirFS(original)))
	return dir
}

// Repo is like Dir, and makes the folder a repository with one commit.
func Repo(t testing.TB, files ...string) string {
	t.Helper()
	dir := Dir(t, files...)
	Git(t, dir, "init", "-q", "-b", "main", "--template=")
	Git(t, dir, "add", "-A")
	Git(t, dir, "commit", "-q", "--allow-empty", "-m", "Start")
	return dir
}

// Write writes files under dir, given as name, content, name, content…
func Write(t testing.TB, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
}

// Read returns the content of a file, and ends the test if there is none.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(data)
}

// Exists reports whether there is a file, folder or link at path.
func Exists(t testing.TB, path ...string) bool {
	t.Helper()
	_, err := os.Lstat(filepath.Join(path...))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	Must(t, err)
	return true
}

// Absent fails the test if there is anything at path. The folder above it has
// to exist, so that a mistyped path does not pass.
func Absent(t testing.TB, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	if !Exists(t, filepath.Dir(file)) {
		t.Errorf("the folder of %s does not exist: check the path, or check for that folder", file)
	}
	if Exists(t, file) {
		t.Errorf("%s exists, and should not", file)
	}
}

// Git runs git in dir and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}
