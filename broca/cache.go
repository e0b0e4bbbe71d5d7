package broca

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/scan"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/lock"
)

const (
	cacheFile = privateDir + "/index"
	maxCache  = 4 << 30
	// batch bounds the memory that indexing a large store takes.
	batch = 5000
)

// A cache keeps an index in step with the files.
type cache struct {
	mu         sync.Mutex
	index      *index.Index
	watcher    *scan.Watcher
	unreadable map[string]Problem
	unsaved    int // changes that the next process would have to read again
	// analyzers keep the stems that earlier searches met.
	analyzers sync.Pool
}

// current returns the index of the entries as they are now.
func (s *Store) current(ctx context.Context, d folder) (*index.Index, error) {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	changed, gone, err := c.changes(d)
	if err == nil {
		err = c.apply(ctx, d, changed, gone)
	}
	if err != nil {
		c.watcher.Close() // what it reported has not been seen to
		c.watcher = nil
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	s.setSkipped(knowledgeDir, slices.Collect(maps.Values(c.unreadable)))
	if c.unsaved > 20+len(c.index.Docs)/500 {
		c.unsaved = 0
		_ = d.saveCache(ctx, c.index) // the folder may be read-only
	}
	return c.index, nil
}

// changes returns the files to read, and the documents that no longer hold.
func (c *cache) changes(d folder) (changed []scan.File, gone map[int]bool, err error) {
	gone = map[int]bool{}
	if names, ok := c.watcher.Changed(d.Root, knowledgeDir); ok {
		if len(names) == 0 {
			return nil, nil, nil
		}
		touched := map[string]bool{}
		for _, name := range names {
			touched[name] = true
			delete(c.unreadable, name)
			if f, ok := scan.Stat(d.Root, knowledgeDir, name); ok {
				changed = append(changed, f)
			}
		}
		for i, doc := range c.index.Docs {
			if touched[doc.Name] {
				gone[i] = true
			}
		}
		return changed, gone, nil
	}

	// Dropping a watch takes the kernel longer than a small search, so a
	// process that searches once is spared it.
	if c.index != nil && c.watcher == nil {
		c.watcher = scan.NewWatcher()
	}
	var loading sync.WaitGroup
	var byStamp map[uint64]int
	loading.Go(func() {
		if c.index == nil {
			c.index = d.loadCache()
		}
		byStamp = make(map[uint64]int, len(c.index.Docs))
		for i, doc := range c.index.Docs {
			byStamp[doc.Stamp] = i
		}
	})
	files, err := scan.Walk(d.Root, knowledgeDir, c.watcher)
	loading.Wait()
	if len(files) > index.MaxDocs {
		err = fmt.Errorf("there are more than %d entries: archive some", index.MaxDocs)
	}
	c.unreadable = map[string]Problem{}
	kept := make([]bool, len(c.index.Docs))
	for _, f := range files {
		if i, ok := byStamp[f.Stamp]; ok && f.Stamp != 0 && c.index.Docs[i].Name == f.Name {
			kept[i] = true
		} else {
			changed = append(changed, f)
		}
	}
	for i, ok := range kept {
		if !ok {
			gone[i] = true
		}
	}
	return changed, gone, err
}

func (c *cache) apply(ctx context.Context, d folder, changed []scan.File, gone map[int]bool) error {
	var analyzers [maxWorkers]terms.Analyzer
	for len(changed) > 0 || len(gone) > 0 {
		files := changed[:min(len(changed), batch)]
		docs, errs := make([]index.Analyzed, len(files)), make([]error, len(files))
		inParallel(ctx, len(files), func(worker, i int) {
			n, err := d.scanned(knowledgeDir, files[i])
			if errs[i] = err; err == nil {
				docs[i] = index.Analyze(&analyzers[worker], n, files[i].Name, files[i].Stamp)
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, err := range errs {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				c.unreadable[files[i].Name] = unreadable(knowledgeDir+"/"+files[i].Name, err)
			}
		}
		if docs = slices.DeleteFunc(docs, func(a index.Analyzed) bool { return a.Name == "" }); len(docs)+len(gone) > 0 {
			c.index = c.index.With(func(doc int) bool { return gone[doc] }, docs)
			c.unsaved += len(docs) + len(gone)
		}
		changed, gone = changed[len(files):], nil
	}
	return nil
}

// loadCache returns an empty index if the cache is missing or damaged.
func (d folder) loadCache() *index.Index {
	if data, _, err := d.read(cacheFile, maxCache); err == nil {
		if ix, err := index.Decode(data); err == nil {
			return ix
		}
	}
	return &index.Index{}
}

func (d folder) saveCache(ctx context.Context, ix *index.Index) error {
	if err := d.makePrivateDir(ctx); err != nil {
		return err
	}
	held, err := lock.Try(filepath.Join(d.Name(), privateDir))
	if err != nil {
		return err
	}
	defer held.Release()
	data, err := ix.Encode()
	if err != nil {
		return err
	}
	return d.writeVia(cacheFile+".tmp", cacheFile, data)
}
