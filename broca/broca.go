package broca

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/boucle-go/boucle"
)

// A Store is a folder of entries. Any number of goroutines and processes may
// use one folder at once, while people and git edit its files.
type Store struct {
	dir   string
	cache cache

	skippedMu sync.Mutex
	skipped   map[string][]Problem // by top folder
}

var (
	_ boucle.MemoryStore  = (*Store)(nil)
	_ boucle.ToolProvider = (*Store)(nil)
)

// Open returns the store in dir, which is created at the first write.
func Open(dir string) (*Store, error) {
	if dir == "" {
		return nil, errors.New("no memory folder was named")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name a folder for the memory", dir)
	}
	return &Store{dir: dir, skipped: map[string][]Problem{}}, nil
}

// Dir returns the store's folder, as an absolute path.
func (s *Store) Dir() string { return s.dir }

// Close frees the index in memory. Calling it is optional, since every write
// is on disk when it returns, and the Store can still be used afterwards.
func (s *Store) Close() error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.watcher.Close()
	s.cache.index, s.cache.watcher = nil, nil
	return nil
}
