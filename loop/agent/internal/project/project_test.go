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
	for _, c := range []struct {
		given files
		want  string
	}{
		{files{"README.md": "", "Makefile": "test := 1\n.PHONY: test\nlatest: all\n# test: no"}, `[] []`},
		{files{"go.mod": "", "Makefile": "build:"}, `[] ["go vet ./..." "go test ./..."]`},
		{files{"go.mod": "", "Makefile": "vet lint: tools\n\ntest::\n"}, `[] ["make lint" "make test"]`},
		{files{"Cargo.toml": ""}, `[] ["cargo test"]`},
		{files{"pyproject.toml": ""}, `[] ["python3 -m pytest"]`},
		{files{"package.json": scripts, "package-lock.json": ""}, `["npm ci"] ["npm run lint" "npm test"]`},
		{
			files{"package.json": `{"scripts": {"test": "echo no test specified"}}`},
			`["npm install --no-package-lock"] []`,
		},
		{
			files{"package.json": scripts, "bun.lock": ""},
			`["bun install --frozen-lockfile"] ["bun run lint" "bun run test"]`,
		},
		{
			files{"pyproject.toml": "[tool.ruff]", "uv.lock": ""},
			`["uv sync --frozen"] ["uv run ruff check ." "uv run pytest"]`,
		},
	} {
		p := project.Propose(project.Files{
			Names: slices.Collect(maps.Keys(c.given)),
			Read:  func(name string) string { return c.given[name] },
		})
		testenv.Equal(t, fmt.Sprint(c.given), fmt.Sprintf("%q %q", p.Setup, p.Verify), c.want)
	}
}
