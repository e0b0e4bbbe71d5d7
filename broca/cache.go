package broca

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/scan"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// filesPerBatch bounds the memory that indexing a large store takes.
const filesPerBatch = 1500

// A cache keeps the search index in step with the entries of every shelf.
//
// Only [Store.currentIndex] and [Store.Close] change it, under mu. An index
// itself never changes, so a search goes on using one without the lock. Now and
// then the index is saved for the next process, which compares it with the files
// before using it. So a crash, or a copy that is old, damaged or missing, costs only time.
type cache struct {
	mu    sync.Mutex
	index *index.Index // nil before the first use
	// watchers are by shelf. There is none while changes have to be found by a scan.
	watchers map[int]*scan.Watcher
	// docs has the documents of the index, from the first change that a watcher reports.
	docs       map[fileKey]*index.Doc
	unreadable map[fileKey]Problem
	// unsaved counts what the next process would have to read again, in short notes.
	unsaved int

	kept keptNotes // it has a lock of its own
	// analyzers keep the terms that they have met. They need no lock.
	analyzers sync.Pool
}

// A fileKey names an entry's file by its shelf, and its name there.
type fileKey struct {
	shelf int
	name  string
}

func keyOf(doc *index.Doc) fileKey { return fileKey{shelf: doc.Folder, name: doc.Name} }

// indexChanges are what separates an index from one shelf's files. An edited file is in both parts.
type indexChanges struct {
	toRead []scan.File
	toDrop []*index.Doc
}

// analyzer returns an analyzer, which the caller is to put back in c.analyzers.
func (c *cache) analyzer() *terms.Analyzer {
	if analyzer, ok := c.analyzers.Get().(*terms.Analyzer); ok {
		return analyzer
	}
	return &terms.Analyzer{}
}

// currentIndex returns the index of the entries as they are now.
func (s *Store) currentIndex(ctx context.Context, folders library) (*index.Index, error) {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()

	// Watching starts at the second use. Dropping a watch takes the kernel longer
	// than a small search, so a process that searches once is spared it.
	watch := c.index != nil
	var loading sync.WaitGroup
	defer loading.Wait()
	if c.index == nil {
		c.watchers = map[int]*scan.Watcher{}
		c.unreadable = map[fileKey]Problem{}
		loading.Go(func() { c.index = s.loadIndex() }) // while the first folder is scanned
	}
	for _, f := range folders {
		if err := c.refresh(ctx, f, watch, &loading); err != nil {
			c.stopWatching() // a watcher will not report the same changes again
			return nil, fmt.Errorf("%s: %w", f.dir, err)
		}
	}
	if former := c.index.From(len(folders)); len(former) > 0 {
		c.replace(former, nil) // the saved index had more folders
	}

	s.setSkipped(knowledgeDir, slices.Collect(maps.Values(c.unreadable)))
	if c.worthSaving() {
		c.unsaved = 0
		_ = s.saveIndex(ctx, c.index) // the folder may be read-only
	}
	return c.index, nil
}

func (c *cache) stopWatching() {
	for _, watcher := range c.watchers {
		watcher.Close()
	}
	clear(c.watchers)
}

// worthSaving reports whether enough has changed to write the whole index. The
// larger it is, the more that costs.
func (c *cache) worthSaving() bool {
	const (
		minChanges    = 20
		docsPerChange = 200
	)
	return c.unsaved > minChanges+len(c.index.Docs)/docsPerChange
}

// refresh brings one shelf's part of the index up to date, once that has been loaded.
func (c *cache) refresh(ctx context.Context, f folder, watch bool, loading *sync.WaitGroup) error {
	if f.Root == nil {
		loading.Wait()
		c.watchers[f.number].Close()
		delete(c.watchers, f.number)
		return c.apply(ctx, f, c.compareWithFiles(f, nil))
	}
	if names, known := c.watchers[f.number].Changed(f.Root, f.place(knowledgeDir)); known {
		return c.apply(ctx, f, c.changesIn(f, names))
	}

	if watch && c.watchers[f.number] == nil {
		c.watchers[f.number] = scan.NewWatcher()
	}
	files, err := f.walk(knowledgeDir, c.watchers[f.number])
	loading.Wait()
	if err != nil {
		return err
	}
	changes := c.compareWithFiles(f, files)
	if len(c.index.Docs)+len(changes.toRead)-len(changes.toDrop) > index.MaxDocs {
		return fmt.Errorf("there are more than %d entries: archive or exclude some", index.MaxDocs)
	}
	return c.apply(ctx, f, changes)
}

// changesIn returns the changes to the named files, which the watcher reported.
func (c *cache) changesIn(f folder, names []string) indexChanges {
	names = slices.DeleteFunc(names, f.excludes)
	if c.docs == nil && len(names) > 0 {
		c.docs = make(map[fileKey]*index.Doc, len(c.index.Docs))
		for _, doc := range c.index.Docs {
			c.docs[keyOf(doc)] = doc
		}
	}
	var changes indexChanges
	for _, name := range names {
		key := fileKey{shelf: f.number, name: name}
		delete(c.unreadable, key)
		if file, exists := scan.Stat(f.Root, f.place(knowledgeDir), name); exists {
			changes.toRead = append(changes.toRead, file)
		}
		if doc := c.docs[key]; doc != nil {
			changes.toDrop = append(changes.toDrop, doc)
		}
	}
	return changes
}

// compareWithFiles returns the changes that make the index hold just these files of f.
func (c *cache) compareWithFiles(f folder, files []scan.File) indexChanges {
	// The unreadable files are not in the index, so they are all read again.
	maps.DeleteFunc(c.unreadable, func(key fileKey, _ Problem) bool { return key.shelf == f.number })

	docs := c.index.In(f.number)
	docsByStamp := make(map[uint64]int, len(docs))
	for i, doc := range docs {
		docsByStamp[doc.Stamp] = i
	}

	var changes indexChanges
	unchanged := make([]bool, len(docs))
	for _, file := range files {
		// A stamp of 0 says that the file is too new for its stamp to be trusted.
		if i, ok := docsByStamp[file.Stamp]; ok && file.Stamp != 0 && docs[i].Name == file.Name {
			unchanged[i] = true
		} else {
			changes.toRead = append(changes.toRead, file)
		}
	}
	for i, doc := range docs {
		if !unchanged[i] {
			changes.toDrop = append(changes.toDrop, doc)
		}
	}
	return changes
}

// apply replaces the index with one that has the changes, a batch at a time.
func (c *cache) apply(ctx context.Context, f folder, changes indexChanges) error {
	toRead := changes.toRead
	toDrop := changes.toDrop
	for len(toRead) > 0 || len(toDrop) > 0 {
		batch := toRead[:min(len(toRead), filesPerBatch)]
		added, err := c.analyze(ctx, f, batch)
		if err != nil {
			return err
		}
		if len(added)+len(toDrop) > 0 {
			c.replace(toDrop, added)
		}
		toRead = toRead[len(batch):]
		toDrop = nil // the first batch has dropped them all
	}
	return nil
}

func (c *cache) replace(gone []*index.Doc, added []index.Analyzed) {
	c.index = c.index.With(gone, added)
	c.unsaved += len(gone)
	for _, doc := range gone {
		delete(c.docs, keyOf(doc))
	}
	for _, doc := range added {
		c.unsaved += len(doc.Keys()) // a long note costs as much as a short one for each passage
		if c.docs != nil {
			c.docs[keyOf(doc.Doc)] = doc.Doc
		}
	}
}

// analyze reads files for the index, and records those that cannot be read.
func (c *cache) analyze(ctx context.Context, f folder, files []scan.File) ([]index.Analyzed, error) {
	docs := make([]index.Analyzed, len(files))
	errs := make([]error, len(files))
	inParallel(ctx, len(files), func(i int) {
		n, err := f.readScanned(knowledgeDir, files[i])
		if err != nil {
			errs[i] = err
			return
		}
		n.ID = strings.TrimPrefix(n.ID, f.label) // the folder may have another name next time
		analyzer := c.analyzer()
		defer c.analyzers.Put(analyzer)
		docs[i] = index.Analyze(analyzer, n, files[i].Stamp)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if isUnreadable(err) {
			file := f.shown(f.fileIn(knowledgeDir, files[i].Name))
			c.unreadable[fileKey{shelf: f.number, name: files[i].Name}] = unreadableProblem(file, err)
		}
	}
	return slices.DeleteFunc(docs, func(doc index.Analyzed) bool { return doc.Doc == nil }), nil
}
