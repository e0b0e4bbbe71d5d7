package agent_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// stringsIn returns the string literals in a Go file, without its imports and struct tags.
func stringsIn(t *testing.T, path string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	testenv.Must(t, err)
	var found []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec, *ast.Field:
			return false
		case *ast.BasicLit:
			if s, err := strconv.Unquote(node.Value); err == nil && node.Kind == token.STRING {
				found = append(found, s)
			}
		}
		return true
	})
	return found
}

func TestEverySettingHasAKey(t *testing.T) {
	keys := agenttest.New(t, "").Open().Config.Wording.Settings
	fields := stringsIn(t, filepath.Join(testenv.Root(), "internal/setting/setting.go"))
	for _, field := range fields {
		if keys[field] == "" {
			t.Errorf("wording.go has no key for %s", field)
		}
	}
	testenv.Equal(t, "keys", len(keys), len(fields))
}

// operatorWords matches a table of boucle.toml, one of its keys, or a command.
func operatorWords() *regexp.Regexp {
	patterns := []string{`\bboucle [a-z]+`, `\[\[repos\]\]`}
	for _, key := range config.Keys() {
		names := strings.Split(key, ".")
		patterns = append(patterns, `\[`+names[0]+`[\].]`)
		// A name of one word may be plain English.
		if last := names[len(names)-1]; strings.Contains(last, "_") {
			patterns = append(patterns, `[a-z] `+last+`\b`)
		}
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

func TestOnlyTheAgentAndTheCommandSpeakOfTheFile(t *testing.T) {
	mayNameKeys := []string{".git", "cmd", "examples", "loop/agent", "internal/testkit", "broca/bench"}
	words := operatorWords()
	files := 0
	err := filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		testenv.Must(t, err)
		name, err := filepath.Rel(testenv.Root(), path)
		testenv.Must(t, err)
		if entry.IsDir() && slices.Contains(mayNameKeys, name) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		files++
		for _, s := range stringsIn(t, path) {
			if word := words.FindString(s); word != "" {
				t.Errorf("%s says %q: name a Go field or method through boucle.Wording", name, word)
			}
		}
		return nil
	})
	testenv.Must(t, err)
	if files < 100 {
		t.Errorf("only %d files were read", files)
	}
}
