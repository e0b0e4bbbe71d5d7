package broca

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/lock"
)

const maxCacheBytes = 4 << 30

// openCacheFolder opens the folder whose privateDir has the caches. With create set,
// it makes both, but never the Store's own folder. The caller closes it.
func (s *Store) openCacheFolder(ctx context.Context, create bool) (folder, error) {
	if s.cacheDir == "" {
		return folder{}, errors.New("there is no folder for caches outside the notes: set XDG_CACHE_HOME")
	}
	if create && s.opts.ReadOnly {
		// The index holds every word of the notes, so it is the user's alone.
		if err := os.MkdirAll(s.cacheDir, 0o700); err != nil {
			return folder{}, err
		}
	}
	root, err := os.OpenRoot(s.cacheDir)
	if err != nil {
		return folder{}, err
	}
	f := folder{Root: root}
	if create {
		if err := f.makePrivateDir(ctx); err != nil {
			root.Close()
			return folder{}, err
		}
	}
	return f, nil
}

// indexFile names the saved index. One folder may be opened both as notes and not.
func (s *Store) indexFile() string {
	if s.shelves[0].isNotes {
		return privateDir + "/notes-index"
	}
	return privateDir + "/index"
}

// loadIndex returns the saved index, or an empty one if that is missing or damaged.
func (s *Store) loadIndex() *index.Index {
	f, err := s.openCacheFolder(context.Background(), false)
	if err != nil {
		return &index.Index{}
	}
	defer f.Close()
	data, _, err := f.read(s.indexFile(), maxCacheBytes)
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
func (s *Store) saveIndex(ctx context.Context, ix *index.Index) error {
	f, err := s.openCacheFolder(ctx, true)
	if err != nil {
		return err
	}
	defer f.Close()
	privateLock, err := lock.Try(filepath.Join(f.Name(), privateDir))
	if err != nil {
		return err
	}
	defer privateLock.Release()
	data, err := ix.Encode()
	if err != nil {
		return err
	}
	return f.writeVia(s.indexFile()+".tmp", s.indexFile(), data)
}
