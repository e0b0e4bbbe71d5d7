package broca

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/boucle-go/boucle/broca/internal/vectors"
	"github.com/boucle-go/boucle/lock"
)

// vectorsFile names the cache of one model's vectors.
func (m *meaning) vectorsFile() string {
	const hashBytes = 8
	sum := sha256.Sum256([]byte(m.embedder.Model()))
	return fmt.Sprintf("%s/vectors-%x", privateDir, sum[:hashBytes])
}

// loadVectors reads what any process has saved since the last call.
func (s *Store) loadVectors(ctx context.Context) {
	f, err := s.openCacheFolder(ctx, false)
	if err != nil {
		return // there is no cache yet
	}
	defer f.Close()
	file, err := f.OpenFile(s.meaning.vectorsFile(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	s.meaning.vectors.Load(file)
}

// changeVectors calls fn as the only writer of the caches, in any process.
func (s *Store) changeVectors(ctx context.Context, fn func(folder) error) error {
	f, err := s.openCacheFolder(ctx, true)
	if err != nil {
		return err
	}
	defer f.Close()
	privateLock, err := lock.Wait(ctx, filepath.Join(f.Name(), privateDir))
	if err != nil {
		return err
	}
	defer privateLock.Release()
	return fn(f)
}

// saveVectors appends to the cache what the model that gave probe has made. A cache
// from another model is replaced. Nothing waits for the disk, since a reader stops at damage.
func (s *Store) saveVectors(ctx context.Context, probe vectors.Vector, added map[uint64]vectors.Vector) error {
	set := &s.meaning.vectors
	defer set.Add(probe, added) // so this process has them, even if they cannot be saved
	return s.changeVectors(ctx, func(f folder) error {
		file, err := f.OpenFile(s.meaning.vectorsFile(), os.O_RDWR|os.O_CREATE, fileMode)
		if err != nil {
			return err
		}
		defer file.Close()
		validSize := set.Load(file)
		if validSize == 0 || set.Len() == 0 || !set.IsFrom(probe) {
			set.Add(probe, added)
			return s.rewriteVectors(f)
		}
		if err := file.Truncate(validSize); err != nil {
			return err
		}
		_, err = file.WriteAt(vectors.Records(added), validSize)
		return errors.Join(err, file.Close())
	})
}

func (s *Store) rewriteVectors(f folder) error {
	name := s.meaning.vectorsFile()
	return f.writeVia(name+".tmp", name, s.meaning.vectors.Encode())
}

// dropUnusedVectors shrinks a cache that is mostly of texts which no entry has any more.
func (s *Store) dropUnusedVectors(ctx context.Context, wanted map[uint64]bool) error {
	isComplete := len(s.Skipped()) == 0 // a folder that cannot be read may come back
	if !isComplete || s.meaning.vectors.Len() <= 2*len(wanted) {
		return nil
	}
	return s.changeVectors(ctx, func(f folder) error {
		s.meaning.vectors.Keep(wanted)
		return s.rewriteVectors(f)
	})
}
