// Package brocamcp adds a memory's tools to an MCP server of your own.
package brocamcp

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
)

// AddTools registers on server the tools that [boucle.MemoryTools] gives for
// store. Those are every broca_* tool for a
// [github.com/boucle-go/boucle/broca.Store] or a type that embeds one, and
// broca_remember, broca_recall and broca_journal for a store with no tools of
// its own.
func AddTools(server *mcp.Server, store boucle.MemoryStore) {
	mcpserve.Server{Tools: boucle.MemoryTools(store)}.AddTo(server)
}
