package project_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent/internal/project"
)

func TestProposals(t *testing.T) {
	type files = map[string]string
	const scripts = `{"scripts": {"lint": "eslint .", "test": "vitest run"}}`
	for want, given := range map[string]files{
		`[] []`:                               {"README.md": "", "Makefile": "test := 1\n.PHONY: test\nlatest: all\n# test: no"},
		`[] ["go vet ./..." "go test ./..."]`: {"go.mod": "", "Makefile": "build:"},
		`[] ["make lint" "make test"]`:        {"go.mod": "", "Makefile": "vet lint: tools\n\ntest::\n"},
		`[] ["cargo test"]`:                   {"Cargo.toml": ""},
		`[] ["python3 -m pytest"]`:            {"pyproject.toml": ""},

		`["npm ci"] ["npm run lint" "npm test"]`:                            {"package.json": scripts, "package-lock.json": ""},
		`["npm install --no-package-lock"] []`:                              {"package.json": `{"scripts": {"test": "echo no test specified"}}`},
		`["bun install --frozen-lockfile"] ["bun run lint" "bun run test"]`: {"package.json": scripts, "bun.lock": ""},
		`["uv sync --frozen"] ["uv run ruff check ." "uv run pytest"]`:      {"pyproject.toml": "[tool.ruff]", "uv.lock": ""},
	} {
		p := project.Propose(project.Files{
			Names: slices.Collect(maps.Keys(given)),
			Read:  func(name string) string { return given[name] },
		})
		testenv.Equal(t, fmt.Sprint(given), fmt.Sprintf("%q %q", p.Setup, p.Verify), want)
	}
}
