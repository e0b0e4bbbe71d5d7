package broca

import (
	"context"
	"fmt"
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
	cacheFile     = privateDir + "/index"
	maxCacheBytes = 4 << 30
	// filesPerBatch bounds the memory that indexing a large store takes.
	filesPerBatch = 5000
)

// A cache keeps the search index in step with the files under knowledge/.
//
// Only [Store.currentIndex] and [Store.Close] change it, under mu. An index
// itself never changes, so a search goes on using one without the lock. Now and
// then the index is saved in cacheFile for the next process, which compares it
// with the files before using it. So a crash, or a copy that is old, damaged or
// missing, costs only time.
type cache struct {
	mu         sync.Mutex
	index      *index.Index       // nil before the first use
	watcher    *scan.Watcher      // nil while changes have to be found by a scan
	unreadable map[string]Problem // by file, relative to knowledge/
	unsaved    int                // changes that the next process would have to read again

	// analyzers keep the stems that earlier searches met. They need no lock.
	analyzers sync.Pool
}

// indexChanges are what separates an index from the files. An edited file is in both parts.
type indexChanges struct {
	toRead []scan.File
	toDrop map[int]bool // by position in the index
}

// currentIndex returns the index of the entries as they are now.
func (s *Store) currentIndex(ctx context.Context, f folder) (*index.Index, error) {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(ctx, f); err != nil {
		// The watcher will not report the same changes again, so the next call has to scan.
		c.watcher.Close()
		c.watcher = nil
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	s.setSkipped(knowledgeDir, slices.Collect(maps.Values(c.unreadable)))
	if c.worthSaving() {
		c.unsaved = 0
		_ = f.saveIndex(ctx, c.index) // the folder may be read-only
	}
	return c.index, nil
}

// worthSaving reports whether enough has changed to write the whole index. The
// larger it is, the more that costs.
func (c *cache) worthSaving() bool {
	const (
		minChanges    = 20
		docsPerChange = 500
	)
	return c.unsaved > minChanges+len(c.index.Docs)/docsPerChange
}

// refresh brings the index up to date.
func (c *cache) refresh(ctx context.Context, f folder) error {
	if names, known := c.watcher.Changed(f.Root, knowledgeDir); known {
		if len(names) == 0 {
			return nil
		}
		return c.apply(ctx, f, c.changesIn(f, names))
	}
	changes, err := c.scanForChanges(f)
	if err != nil {
		return err
	}
	return c.apply(ctx, f, changes)
}

// changesIn returns the changes to the named files, which the watcher reported.
func (c *cache) changesIn(f folder, names []string) indexChanges {
	changes := indexChanges{toDrop: map[int]bool{}}
	touched := map[string]bool{}
	for _, name := range names {
		touched[name] = true
		delete(c.unreadable, name)
		if file, exists := scan.Stat(f.Root, knowledgeDir, name); exists {
			changes.toRead = append(changes.toRead, file)
		}
	}
	for i, doc := range c.index.Docs {
		if touched[doc.Name] {
			changes.toDrop[i] = true
		}
	}
	return changes
}

// scanForChanges compares every file with the index, which it loads at the first use.
func (c *cache) scanForChanges(f folder) (indexChanges, error) {
	// Watching starts at the second use. Dropping a watch takes the kernel longer
	// than a small search, so a process that searches once is spared it.
	if c.index != nil && c.watcher == nil {
		c.watcher = scan.NewWatcher()
	}

	// The index is made ready while the folder is scanned.
	var loading sync.WaitGroup
	var docsByStamp map[uint64]int
	loading.Go(func() {
		if c.index == nil {
			c.index = f.loadIndex()
		}
		docsByStamp = make(map[uint64]int, len(c.index.Docs))
		for i, doc := range c.index.Docs {
			docsByStamp[doc.Stamp] = i
		}
	})
	files, err := scan.Walk(f.Root, knowledgeDir, c.watcher)
	loading.Wait()
	if err != nil {
		return indexChanges{}, err
	}
	if len(files) > index.MaxDocs {
		return indexChanges{}, fmt.Errorf("there are more than %d entries: archive some", index.MaxDocs)
	}

	c.unreadable = map[string]Problem{} // those files are not in the index, so they are all read again
	return compareWithFiles(c.index.Docs, docsByStamp, files), nil
}

func compareWithFiles(docs []index.Doc, docsByStamp map[uint64]int, files []scan.File) indexChanges {
	changes := indexChanges{toDrop: map[int]bool{}}
	unchanged := make([]bool, len(docs))
	for _, file := range files {
		// A stamp of 0 says that the file is too new for its stamp to be trusted.
		if i, ok := docsByStamp[file.Stamp]; ok && file.Stamp != 0 && docs[i].Name == file.Name {
			unchanged[i] = true
		} else {
			changes.toRead = append(changes.toRead, file)
		}
	}
	for i := range docs {
		if !unchanged[i] {
			changes.toDrop[i] = true
		}
	}
	return changes
}

// apply replaces the index with one that has the changes, a batch at a time.
func (c *cache) apply(ctx context.Context, f folder, changes indexChanges) error {
	var analyzers [maxWorkers]terms.Analyzer
	toRead := changes.toRead
	toDrop := changes.toDrop
	for len(toRead) > 0 || len(toDrop) > 0 {
		batch := toRead[:min(len(toRead), filesPerBatch)]
		added, err := c.analyze(ctx, f, batch, &analyzers)
		if err != nil {
			return err
		}
		if count := len(added) + len(toDrop); count > 0 {
			c.index = c.index.With(func(doc int) bool { return toDrop[doc] }, added)
			c.unsaved += count
		}
		toRead = toRead[len(batch):]
		toDrop = nil // the first batch has dropped them all
	}
	return nil
}

// analyze reads files for the index, and records those that cannot be read.
// Each worker has its own analyzer.
func (c *cache) analyze(
	ctx context.Context,
	f folder,
	files []scan.File,
	analyzers *[maxWorkers]terms.Analyzer,
) ([]index.Analyzed, error) {
	docs := make([]index.Analyzed, len(files))
	errs := make([]error, len(files))
	inParallel(ctx, len(files), func(worker, i int) {
		n, err := f.readScanned(knowledgeDir, files[i])
		if err != nil {
			errs[i] = err
			return
		}
		docs[i] = index.Analyze(&analyzers[worker], n, files[i].Name, files[i].Stamp)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if isUnreadable(err) {
			c.unreadable[files[i].Name] = unreadableProblem(knowledgeDir+"/"+files[i].Name, err)
		}
	}
	return slices.DeleteFunc(docs, func(doc index.Analyzed) bool { return doc.Name == "" }), nil
}

// loadIndex returns the saved index, or an empty one if that is missing or damaged.
func (f folder) loadIndex() *index.Index {
	data, _, err := f.read(cacheFile, maxCacheBytes)
	if err != nil {
		return &index.Index{}
	}
	ix, err := index.Decode(data)
	if err != nil {
		return &index.Index{}
	}
	return ix
}

// saveIndex saves ix for the next process. It fails, rather than wait, if
// another process is saving one.
func (f folder) saveIndex(ctx context.Context, ix *index.Index) error {
	if err := f.makePrivateDir(ctx); err != nil {
		return err
	}
	privateLock, err := lock.Try(filepath.Join(f.Name(), privateDir))
	if err != nil {
		return err
	}
	defer privateLock.Release()
	data, err := ix.Encode()
	if err != nil {
		return err
	}
	return f.writeVia(cacheFile+".tmp", cacheFile, data)
}
