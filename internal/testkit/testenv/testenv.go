// Package testenv gives tests a scratch home, files and git repositories.
package testenv

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// realEnv is the environment from before Main, which "go build" needs.
var realEnv = os.Environ()

// Main runs the tests under a scratch HOME, with a git identity and no other
// git configuration. Call it from TestMain.
func Main(m interface{ Run() int }) int {
	home, err := os.MkdirTemp("", "boucle-home")
	if err == nil {
		defer os.RemoveAll(home)
		err = os.WriteFile(filepath.Join(home, ".gitconfig"),
			[]byte("[user]\nname = Person\nemail = person@example.com\n[init]\ndefaultBranch = main\n"), 0o600)
	}
	for _, kv := range realEnv {
		name, _, _ := strings.Cut(kv, "=")
		for _, prefix := range []string{"GIT_", "XDG_", "ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_", "GEMINI_", "BOUCLE_ITERATION", "BOUCLE_ROOT", "BOUCLE_MCP_"} {
			if strings.HasPrefix(name, prefix) {
				err = errors.Join(err, os.Unsetenv(name))
			}
		}
	}
	if err = errors.Join(err, os.Setenv("HOME", home), os.Setenv("GIT_CONFIG_NOSYSTEM", "1"), seed()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// seed makes property tests repeatable, unless -rapid.seed says otherwise.
func seed() error {
	if f := flag.Lookup("rapid.seed"); f != nil {
		return f.Value.Set("1")
	}
	return nil
}

// Root returns the root of this repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Go runs the go command in dir, with the user's own caches, and returns its output.
func Go(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, realEnv
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Missing skips a test for want of something outside the repository, or
// fails it where BOUCLE_TEST_ALL says that everything has been installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("BOUCLE_TEST_ALL") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("needs %s", what)
}

// Program returns the path of a program that the test needs. See Missing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Data returns the path of a third-party data set under BOUCLE_TEST_DATA. See Missing.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("BOUCLE_TEST_DATA")
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); dir == "" || err != nil {
		Missing(t, "$BOUCLE_TEST_DATA/"+name)
	}
	return path
}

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
	Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(Root(), "internal/testkit/testenv/testdata/agents", name))))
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

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails ends the test if err is nil, and otherwise checks its text as Contains does.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

// Contains fails the test unless s holds each of parts, in that order.
func Contains(t testing.TB, s string, parts ...string) {
	t.Helper()
	rest := s
	for _, part := range parts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, part); !ok {
			t.Errorf("missing (or out of order) %q in:\n%.6000s", part, s)
			return
		}
	}
}

// Lacks fails the test if s holds any of parts.
func Lacks(t testing.TB, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(s, part) {
			t.Errorf("unwanted %q in:\n%.6000s", part, s)
		}
	}
}

// Eventually waits until ok is true, and ends the test after a minute.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
