package e2e

import (
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const tidePlugin = `# description: Tells the tide
echo "high water at $1"`

var memoryTools = []string{
	"broca_archived",
	"broca_consolidate",
	"broca_gc",
	"broca_index",
	"broca_journal",
	"broca_list",
	"broca_recall",
	"broca_relate",
	"broca_remember",
	"broca_restore",
	"broca_search_tags",
	"broca_show",
	"broca_stats",
	"broca_supersede",
	"broca_update_confidence",
}

// TestRealInspector has the MCP project's own client talk to "boucle mcp".
func TestRealInspector(t *testing.T) {
	inspector := testenv.Program(t, "mcp-inspector")
	a := newAgent(t, "", "plugins/tide", tidePlugin)
	a.binary = inspector
	server := testenv.Script(t, a.home, "server", "exec boucle mcp --stdio")
	callTool := func(name string, toolArgs ...string) string {
		args := []string{"--cli", server, "--method", "tools/call", "--tool-name", name}
		for _, arg := range toolArgs {
			args = append(args, "--tool-arg", arg)
		}
		return a.boucle(args...)
	}

	list := a.boucle("--cli", server, "--method", "tools/list")
	for _, name := range memoryTools {
		testenv.Contains(t, list, `"`+name+`"`)
	}

	stored := callTool("broca_remember", "title=Oil", "content=Two litres a night.")
	testenv.Contains(t, stored, "Stored memory with ID")
	found := callTool("broca_recall", "query=litre")
	testenv.Contains(t, found, "knowledge/", "Two litres a night.")
	testenv.Contains(t, found, "structuredContent")
	testenv.Contains(t, callTool("plugin_tide", `args=["noon"]`), "high water at noon")
}
