package boucle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const module = "github.com/boucle-go/boucle"

// A layer is a row of the table in docs/architecture.md. A package may import
// its own layer and the lower ones.
type layer int

const (
	plumbing layer = iota
	contract
	parts
	theLoop
	theAgent
	commands
	testSupport
)

// layerOf takes a package's path within the module, which is "" for the root.
func layerOf(pkg string) layer {
	switch {
	case pkg == "":
		return contract
	case isUnder(pkg, "internal/testkit"):
		return testSupport
	case isUnder(pkg, "internal"):
		return plumbing
	case isUnder(pkg, "cmd"), isUnder(pkg, "examples"):
		return commands
	case isUnder(pkg, "loop/agent"):
		return theAgent
	case pkg == "loop":
		return theLoop
	}
	return parts
}

func isUnder(pkg, parent string) bool { return pkg == parent || strings.HasPrefix(pkg, parent+"/") }

// A goPackage has the packages of this module by their paths within it, and all
// others by their import paths.
type goPackage struct {
	path string
	// own are the packages of this module that it imports itself.
	own []string
	// ownDeps and otherDeps are all that it compiles, directly or not.
	ownDeps, otherDeps []string
}

func listPackages(t *testing.T) []goPackage {
	t.Helper()
	var packages []goPackage
	const format = `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`
	for line := range strings.Lines(testenv.Go(t, ".", "list", "-f", format, "./...")) {
		columns := strings.Split(strings.TrimSpace(line), ";")
		self, _ := splitOwn(columns[0])
		pkg := goPackage{path: self[0]}
		pkg.own, _ = splitOwn(columns[1])
		pkg.ownDeps, pkg.otherDeps = splitOwn(columns[2])
		packages = append(packages, pkg)
	}
	if !slices.ContainsFunc(packages, func(pkg goPackage) bool { return pkg.path == "loop" }) {
		t.Fatal("go list did not name the package loop")
	}
	return packages
}

func splitOwn(importPaths string) (own, other []string) {
	for path := range strings.FieldsSeq(importPaths) {
		if isUnder(path, module) {
			own = append(own, strings.TrimPrefix(strings.TrimPrefix(path, module), "/"))
		} else {
			other = append(other, path)
		}
	}
	return own, other
}

func TestImportsPointDown(t *testing.T) {
	for _, pkg := range listPackages(t) {
		highest := max(layerOf(pkg.path), contract) // plumbing may use the contract's values
		for _, imported := range pkg.own {
			if layerOf(imported) > highest {
				t.Errorf("%s imports %s, which is in a higher layer", pkg.path, imported)
			}
			if isUnder(pkg.path, "examples") && strings.Contains(imported, "internal/") {
				t.Errorf("%s imports %s, which a user could not", pkg.path, imported)
			}
		}
	}
}

func TestTheLoopKnowsNoService(t *testing.T) {
	for _, pkg := range listPackages(t) {
		if pkg.path != "loop" {
			continue
		}
		for _, dep := range pkg.ownDeps {
			if layerOf(dep) == parts && dep != "lock" {
				t.Errorf("loop depends on %s", dep)
			}
		}
	}
}

func TestTheRootUsesNoOtherModule(t *testing.T) {
	const format = "{{if not .Standard}}{{.ImportPath}}{{end}}"
	_, others := splitOwn(testenv.Go(t, ".", "list", "-deps", "-f", format, "."))
	testenv.Equal(t, "packages of other modules", strings.Join(others, " "), "")
}

func TestImportingTheCoreCompilesNothingHeavy(t *testing.T) {
	heavy := []string{"go-github", "oauth2", "modelcontextprotocol", "cobra", "toml", "go-telegram"}
	forbidden := map[string][]string{
		"loop":  heavy,
		"broca": append([]string{"net/http"}, heavy...),
	}
	for _, pkg := range listPackages(t) {
		words, isCore := forbidden[pkg.path]
		if !isCore && layerOf(pkg.path) < commands {
			words = []string{"cobra"}
		}
		for _, dep := range pkg.otherDeps {
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(dep, word) }) {
				t.Errorf("%q depends on %s", pkg.path, dep)
			}
		}
	}
}
