package broca

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
)

// RouteTools returns a copy of tools in which this Store's broca_remember,
// broca_recall and broca_journal call the methods of outer, under whatever
// names they have been given. All other tools work as they did, those of
// another Store included. If tools are routed twice, the later outer is called.
//
// [boucle.MemoryTools] calls RouteTools, so you rarely need to.
func (s *Store) RouteTools(tools []boucle.Tool, outer boucle.MemoryStore) []boucle.Tool {
	routed := slices.Clone(tools)
	if plain, ok := outer.(*Store); ok && plain == s {
		return routed
	}
	// A tool's name does not say whose it is. So every call carries the route,
	// and only this Store's tools look for it.
	for i, tool := range tools {
		if tool.Call == nil {
			continue // wrapping would hide the mistake from whoever checks the tools
		}
		routed[i].Call = func(ctx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
			if ctx.Value(routeKey{s}) == nil {
				ctx = context.WithValue(ctx, routeKey{s}, outer)
			}
			return tool.Call(ctx, args)
		}
	}
	return routed
}

// A routeKey is the context key of the store that embeds inner.
type routeKey struct{ inner *Store }

// followRoute returns the store that a tool is to call, and the context for
// that call. The store is s itself, unless the tool was routed.
func (s *Store) followRoute(ctx context.Context) (context.Context, boucle.MemoryStore) {
	outer, ok := ctx.Value(routeKey{s}).(boucle.MemoryStore)
	if !ok {
		return ctx, s
	}
	// The route ends here, or an override that used a tool of s would call itself for ever.
	return context.WithValue(ctx, routeKey{s}, nil), outer
}

// The methods of a MemoryStore have no room for two things that the tools need:
// that a confidence of 0 is meant, and which file a journal item went to. The
// rest of this file carries both in the context, past the overriding methods.

// A zeroConfidenceKey is the context key of an entry whose confidence of 0 is meant.
type zeroConfidenceKey struct{}

// withZeroConfidence records that e is to keep its confidence of 0. It dates e,
// so that e can still be recognised after an override has rewritten its text.
func withZeroConfidence(ctx context.Context, e boucle.Entry) (context.Context, boucle.Entry) {
	e.Created = time.Now()
	return context.WithValue(ctx, zeroConfidenceKey{}, e), e
}

// hasZeroConfidence reports whether e is the entry that withZeroConfidence was
// given, which it knows by its date or its text. An entry that an override
// stores with neither is another one, and is to get the default.
func hasZeroConfidence(ctx context.Context, e boucle.Entry) bool {
	original, ok := ctx.Value(zeroConfidenceKey{}).(boucle.Entry)
	if !ok {
		return false
	}
	return e.Created.Equal(original.Created) || e.Content == original.Content
}

// A journalRecorder collects the items that a Store writes during one call of
// broca_journal. An override may write any number, from several goroutines.
type journalRecorder struct {
	mu    sync.Mutex
	items []JournalItem
}

// A journalRecorderKey is the context key of the journalRecorder for a Store.
type journalRecorderKey struct{ store *Store }

// withJournalRecorder returns a context under which s records what it adds to its journal.
func (s *Store) withJournalRecorder(ctx context.Context) (context.Context, *journalRecorder) {
	recorder := &journalRecorder{}
	return context.WithValue(ctx, journalRecorderKey{s}, recorder), recorder
}

// recordJournalItem gives item to the recorder in ctx, if there is one.
func (s *Store) recordJournalItem(ctx context.Context, item JournalItem) {
	recorder, ok := ctx.Value(journalRecorderKey{s}).(*journalRecorder)
	if !ok {
		return
	}
	recorder.mu.Lock()
	defer recorder.mu.Unlock()
	recorder.items = append(recorder.items, item)
}

// itemFor returns the item that holds text, or the first item if an override
// has rewritten the text. It reports false if nothing was written.
func (r *journalRecorder) itemFor(text string) (JournalItem, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.items) == 0 {
		return JournalItem{}, false
	}
	text = cleanText(text)
	for _, item := range r.items {
		if item.Text == text {
			return item, true
		}
	}
	return r.items[0], true
}
