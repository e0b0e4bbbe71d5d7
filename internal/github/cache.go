package github

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
)

// cacheRetention is for how long a value is kept after its last use.
const cacheRetention = 14 * 24 * time.Hour

// A Cached is the place of one value in the agent's cache of what GitHub has said. The cache is
// in the state folder, where the model cannot write, and may be deleted at any time. So a value
// that cannot be read counts as missing, and one that cannot be written is only asked for again.
type Cached[T any] struct {
	// path is empty outside an iteration, where nothing is kept.
	path     string
	readOnly bool
}

// CachedAt returns the place that the words of key name, for the iteration in ctx.
func CachedAt[T any](ctx context.Context, key ...string) Cached[T] {
	it := boucle.FromContext(ctx)
	if it == nil || it.State == nil {
		return Cached[T]{}
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", key)))
	return Cached[T]{
		path:     filepath.Join(it.State.Dir(), layout.LocalDir, layout.GitHubCacheDir, name),
		readOnly: it.DryRun,
	}
}

// Load returns the value, and whether there is one.
func (c Cached[T]) Load() (T, bool) {
	var value, none T
	data, err := os.ReadFile(c.path)
	if err != nil {
		return none, false
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return none, false
	}
	if !c.readOnly {
		_ = os.Chtimes(c.path, time.Time{}, time.Now())
	}
	return value, true
}

// Save keeps the value.
func (c Cached[T]) Save(value T) {
	data, err := json.Marshal(value)
	if err != nil || c.path == "" || c.readOnly {
		return
	}
	old, err := os.ReadFile(c.path)
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(c.path), 0o700)
		removeUnused(filepath.Dir(c.path))
	}
	if string(old) != string(data) {
		_ = atomicfile.WriteFile(c.path, data, atomicfile.Options{Mode: 0o600})
	}
	_ = os.Chtimes(c.path, time.Time{}, time.Now())
}

// Get returns the value, and calls fetch for it only if there is none.
func (c Cached[T]) Get(fetch func() (T, error)) (T, error) {
	if value, ok := c.Load(); ok {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		c.Save(value)
	}
	return value, err
}

// Refresh calls fetch, and keeps its result. If that fails, it returns the last one beside the error.
func (c Cached[T]) Refresh(fetch func() (T, error)) (T, error) {
	value, err := fetch()
	if err != nil {
		last, _ := c.Load()
		return last, err
	}
	c.Save(value)
	return value, nil
}

func removeUnused(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		info, err := file.Info()
		if err == nil && time.Since(info.ModTime()) > cacheRetention {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
