// Package project proposes how an agent is to set up and check a repository, from the files at its top.
package project

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// A Proposal is a first guess, for a person to check.
type Proposal struct {
	// Setup and Verify are shell lines.
	Setup, Verify []string
	// Spare are verify lines that the project's Makefile probably covers.
	Spare []string
	// Commands are those that the model should be allowed to run, without their arguments.
	Commands []string
}

// Files are those at the top of a repository.
type Files struct {
	// Names has those of the folders too.
	Names []string
	// Read returns a file's content, or "" if it cannot.
	Read func(name string) string
}

func (f Files) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(f.Names, name) })
}

// Propose knows Go, Node.js, Rust, Python and Make.
func Propose(f Files) Proposal {
	var p Proposal
	if f.has("go.mod") {
		p.Verify = append(p.Verify, "go vet ./...", "go test ./...")
		p.Commands = append(p.Commands, "go build", "go test", "go vet", "go doc", "go mod tidy", "gofmt")
	}
	if f.has("package.json") {
		p.addNode(f)
	}
	if f.has("Cargo.toml") {
		p.Verify = append(p.Verify, "cargo test")
		p.Commands = append(p.Commands, "cargo build", "cargo check", "cargo test", "cargo clippy", "cargo fmt")
	}
	if f.has("pyproject.toml") {
		p.addPython(f)
	}
	p.addMake(f)
	return p
}

func (p *Proposal) addNode(f Files) {
	manager, install := "npm", "npm install --no-package-lock"
	switch {
	case f.has("pnpm-lock.yaml"):
		manager, install = "pnpm", "pnpm install --frozen-lockfile"
	case f.has("yarn.lock"):
		manager, install = "yarn", "yarn install --frozen-lockfile"
	case f.has("bun.lock", "bun.lockb"):
		manager, install = "bun", "bun install --frozen-lockfile"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		install = "npm ci"
	}
	p.Setup = append(p.Setup, install)

	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(f.Read("package.json")), &manifest) // a broken one shows no scripts
	for _, name := range []string{"lint", "typecheck", "test"} {
		script := manifest.Scripts[name]
		if script == "" || strings.Contains(script, "no test specified") {
			continue
		}
		line := manager + " run " + name
		if name == "test" && manager != "bun" { // "bun test" is Bun's own runner, and not the script
			line = manager + " test"
		}
		p.Verify = append(p.Verify, line)
		p.Commands = append(p.Commands, line)
	}
}

func (p *Proposal) addPython(f Files) {
	run := "python3 -m "
	switch {
	case f.has("uv.lock"):
		run = "uv run "
		p.Setup = append(p.Setup, "uv sync --frozen")
	case f.has("poetry.lock"):
		run = "poetry run "
		p.Setup = append(p.Setup, "poetry install")
	}
	if strings.Contains(f.Read("pyproject.toml"), "[tool.ruff") {
		p.Verify = append(p.Verify, run+"ruff check .")
		p.Commands = append(p.Commands, run+"ruff")
	}
	p.Verify = append(p.Verify, run+"pytest")
	p.Commands = append(p.Commands, run+"pytest")
}

// addMake prefers the project's own targets to what its languages usually need.
func (p *Proposal) addMake(f Files) {
	var makefile string
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if f.has(name) {
			makefile = f.Read(name)
			break
		}
	}
	hasTarget := func(name string) bool {
		rule := regexp.MustCompile(`(?m)^([\w.-]+[ \t]+)*` + name + `([ \t]+[\w.-]+)*[ \t]*::?([^=:]|$)`)
		return rule.MatchString(makefile)
	}
	var lines []string
	for _, target := range []string{"lint", "check", "test"} {
		if hasTarget(target) {
			lines = append(lines, "make "+target)
		}
	}
	p.Commands = append(p.Commands, lines...)
	if hasTarget("check") || hasTarget("test") {
		p.Spare = p.Verify
		p.Verify = nil
	}
	p.Verify = append(p.Verify, lines...)
}
