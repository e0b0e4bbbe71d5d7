package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestTheProgramsInTheDocsCompile(t *testing.T) {
	t.Parallel()
	wholeProgram := regexp.MustCompile("(?s)```go\n(package main\n.*?)```")
	for _, page := range []string{"README.md", "docs/extending.md"} {
		programs := wholeProgram.FindAllStringSubmatch(testenv.Read(t, testenv.Root(), page), -1)
		if len(programs) == 0 {
			t.Errorf("%s has no program", page)
		}
		for _, program := range programs {
			dir := testenv.Dir(t, "main.go", program[1])
			// Asking for the export data compiles the program, and spares the linker.
			testenv.Go(t, testenv.Root(), "list", "-export", filepath.Join(dir, "main.go"))
		}
	}
}
