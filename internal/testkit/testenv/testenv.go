// Package testenv gives tests a scratch home, files and git repositories, the
// programs that they need, and a few assertions.
package testenv

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// realEnv is the environment from before Main, which "go build" needs.
var realEnv = os.Environ()

// unsetPrefixes start the variables that would lead a test to the user's own
// settings and keys, or to the agent that is running the tests.
var unsetPrefixes = []string{
	"GIT_",
	"XDG_",
	"ANTHROPIC_",
	"CLAUDE",
	"OPENAI_",
	"CODEX_",
	"GEMINI_",
	"BOUCLE_ITERATION",
	"BOUCLE_ROOT",
	"BOUCLE_MCP_",
}

const gitConfig = `[user]
name = Person
email = person@example.com
[init]
defaultBranch = main
`

// Main runs the tests under a scratch HOME, with a git identity and no other
// git configuration. Call it from TestMain.
func Main(m interface{ Run() int }) int {
	home, err := os.MkdirTemp("", "boucle-home")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(home)
	if err := setUp(home); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

func setUp(home string) error {
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o600); err != nil {
		return err
	}
	if err := unsetUsersVariables(); err != nil {
		return err
	}
	if err := os.Setenv("HOME", home); err != nil {
		return err
	}
	if err := os.Setenv("GIT_CONFIG_NOSYSTEM", "1"); err != nil {
		return err
	}
	return seedPropertyTests()
}

func unsetUsersVariables() error {
	for _, variable := range realEnv {
		name, _, _ := strings.Cut(variable, "=")
		startsName := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if !slices.ContainsFunc(unsetPrefixes, startsName) {
			continue
		}
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	return nil
}

// seedPropertyTests makes them repeatable, unless -rapid.seed says otherwise.
func seedPropertyTests() error {
	seed := flag.Lookup("rapid.seed")
	if seed == nil {
		return nil // this package has none
	}
	return seed.Value.Set("1")
}

// Root returns the root of this repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}
