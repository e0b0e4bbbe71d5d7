package broca

import (
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// A Store is a folder of entries. Any number of goroutines and processes may
// use one folder at once, while people and git edit its files.
//
// The files are all of its state. In memory it keeps only a search index, vectors
// and the names of unreadable files, and can rebuild them all, so a crash loses no write
// that has returned.
//
// # Wrapping a Store
//
// A type of your own may embed a *Store and override Remember, Recall or
// Journal. The tools broca_remember, broca_recall and broca_journal then call
// your methods, provided that they come from [boucle.MemoryTools], as they do in
// a loop and in brocamcp. An override should pass its ctx on to the Store: that
// is how a confidence of 0 stays 0, and how broca_journal learns the item's file.
// What your Recall returns is fenced as untrusted, since it may come from anywhere.
//
// No other tool calls those three methods:
//
//   - broca_search_tags, broca_list, broca_archived, broca_show, broca_related
//     and broca_stats read the Store directly.
//   - broca_update_confidence, broca_supersede, broca_relate, broca_forget,
//     broca_restore, broca_gc, broca_consolidate and broca_index change it
//     directly. Of these, broca_consolidate also writes new entries.
//
// If your overrides are there to hide entries or to refuse writes, override
// Tools as well, and leave those tools out. The tools that you keep still call
// your methods, even under other names.
type Store struct {
	dir     string
	opts    Options
	shelves []*shelf
	// cacheDir is the folder whose privateDir has the caches, or "" if there is none.
	cacheDir string
	cache    cache
	meaning  *meaning // nil without an Embedder

	skippedMu sync.Mutex
	skipped   map[string][]Problem // by part of the store
}

var (
	_ boucle.MemoryStore = (*Store)(nil)
	_ boucle.ToolRouter  = (*Store)(nil)
)

// Open returns the store in dir, which is created at the first write.
func Open(dir string) (*Store, error) { return OpenWith(dir, Options{}) }

// Dir returns the store's folder, as an absolute path.
func (s *Store) Dir() string { return s.dir }

// Options returns those with which the store was opened.
func (s *Store) Options() Options { return s.opts.clone() }

// Close frees the index in memory. Calling it is optional, since every write
// is on disk when it returns, and the Store can still be used afterwards.
func (s *Store) Close() error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.stopWatching()
	s.cache.index = nil
	s.cache.docs = nil
	s.cache.kept.forget()
	return nil
}

// ParseTime reads a date, with or without a time, in any of the spellings that
// an entry may use. Without a zone it is UTC. One that could be either of two
// days, such as 01/02/2026, is refused.
func ParseTime(s string) (time.Time, error) { return note.ParseTime(s) }
