package boucle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const module = "github.com/boucle-go/boucle"

func TestImportsPointOneWay(t *testing.T) {
	heavy := []string{"go-github", "oauth2", "modelcontextprotocol", "cobra"}
	for line := range strings.Lines(testenv.Go(t, ".", "list", "-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, "./...")) {
		parts := strings.Split(strings.TrimSpace(line), ";")
		pkg, imports, deps := strings.TrimPrefix(parts[0], module), parts[1], parts[2]+" "
		forbid := func(list string, names ...string) {
			for _, name := range names {
				if strings.Contains(list, name) {
					t.Errorf("%s depends on %s", parts[0], name)
				}
			}
		}
		switch {
		case pkg == "":
			forbid(imports, ".") // only the standard library has no dot
		case strings.HasPrefix(pkg, "/examples/"):
			forbid(imports, module+"/internal")
		case pkg == "/loop":
			forbid(deps, append(heavy, module+"/broca", module+"/hooks", module+"/contextsrc", module+"/loop/", "toml")...)
		case pkg == "/broca":
			forbid(deps, append(heavy, module+"/loop", "net/http")...)
		case !slices.Contains([]string{"/cmd/boucle", "/cmd/cli", "/internal/testkit/agenttest", "/loop/agent"}, pkg):
			forbid(deps, module+"/loop ", module+"/loop/agent", "cobra")
		}
	}
}
