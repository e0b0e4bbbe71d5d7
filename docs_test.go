package boucle_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestTheProgramsInTheDocsCompile(t *testing.T) {
	for _, page := range []string{"README.md", "docs/extending.md"} {
		programs := regexp.MustCompile("(?s)```go\n(package main\n.*?)```").FindAllStringSubmatch(testenv.Read(t, page), -1)
		if len(programs) == 0 {
			t.Errorf("%s has no program", page)
		}
		for _, program := range programs {
			testenv.Go(t, ".", "vet", testenv.Dir(t, "main.go", program[1])+"/main.go")
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	docs, _ := filepath.Glob("docs/*.md")
	examples, _ := filepath.Glob("examples/*/README.md")
	for _, page := range slices.Concat(docs, examples, []string{"README.md"}) {
		for _, link := range regexp.MustCompile(`\]\(([^:)#]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(testenv.Read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !strings.Contains(strings.ToLower(testenv.Read(t, target)), "# "+strings.ReplaceAll(link[2], "-", " ")+"\n") {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}
