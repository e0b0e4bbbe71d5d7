package broca

import (
	"encoding/json"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
)

// Tools returns the broca_* tools, through which a model uses the store. Each
// result is both readable text and JSON. A passage with a prompt-injection
// marker is withheld. Arguments that a tool's schema does not allow are refused.
// A read-only store has only the tools that read.
//
// A type that embeds the Store gets its tools from [boucle.MemoryTools]
// instead: see [Store].
func (s *Store) Tools() []boucle.Tool {
	reading := withEffect(boucle.ToolReads,
		schema.NewTool("broca_recall",
			"Search memory in ordinary words. The best matches come first, each with the passages that match.",
			s.recallTool),
		schema.NewTool("broca_search_tags", "List the memories that have any of the tags.", s.searchTagsTool),
		schema.NewTool("broca_list", "List memories, oldest first.", s.listTool),
		schema.NewTool("broca_archived", "List archived memories.", s.archivedTool),
		schema.NewTool("broca_show", "Read one memory, or a section or some lines of it.", s.showTool),
		schema.NewTool("broca_related", "List the memories that are related or linked to one.", s.relatedTool),
		schema.NewTool("broca_stats", "Count what memory holds.", s.statsTool))
	if s.opts.ReadOnly {
		return reading
	}
	adding := withEffect(boucle.ToolAdds,
		schema.NewTool("broca_remember",
			"Store something worth knowing later: one fact, decision or lesson.", s.rememberTool),
		schema.NewTool("broca_journal", "Add a dated note to the journal.", s.journalTool),
		schema.NewTool("broca_relate", "Link two memories.", s.relateTool),
		schema.NewTool("broca_restore", "Bring a memory back from the archive.", s.restoreTool))
	changing := withEffect(boucle.ToolChanges,
		schema.NewTool("broca_update_confidence",
			"Say how far a memory can be trusted, from 0 to 1.", s.updateConfidenceTool),
		schema.NewTool("broca_supersede", "Mark a memory as replaced by a newer one.", s.supersedeTool),
		schema.NewTool("broca_forget", "Move a memory to the archive.", s.forgetTool),
		schema.NewTool("broca_gc", "Archive superseded, low-confidence and long-unused memories.", s.gcTool),
		schema.NewTool("broca_consolidate",
			"Merge memories that say the same, keeping all their text.", s.consolidateTool),
		schema.NewTool("broca_index", "Write INDEX.md, a list of all memories for people to browse.", s.indexTool))
	return slices.Concat(reading, adding, changing)
}

func withEffect(effect boucle.ToolEffect, tools ...boucle.Tool) []boucle.Tool {
	for i := range tools {
		tools[i].Effect = effect
	}
	return tools
}

// noArgs are the arguments of a tool that takes none.
type noArgs struct{}

// idArgs are the arguments of a tool that takes one entry.
type idArgs struct {
	ID string `json:"id" jsonschema:"an entry's id or file name, or a part of it"`
}

// toolResult returns a result in both its forms: message as text, and data as JSON.
func toolResult[Data any](message string, data Data) (boucle.ToolResult, error) {
	raw, err := json.Marshal(data)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return boucle.ToolResult{Text: message, Data: raw}, nil
}
