package broca

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/lock"
)

// The permissions of what a store creates, before the umask.
const (
	dirMode  = 0o777
	fileMode = 0o666
)

const (
	mebibyte = 1 << 20
	// maxListBytes bounds the files that list many entries.
	maxListBytes = 256 * mebibyte
)

var errTooLarge = errors.New("over the size limit")

// A folder is an open shelf, which no name or link can lead out of.
type folder struct {
	*os.Root
	*shelf
}

// view calls fn with the folder, for reading. It takes no lock. If the folder
// does not exist yet, view calls nothing and returns nil.
func (s *Store) view(ctx context.Context, fn func(folder) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer root.Close()
	return fn(folder{Root: root, shelf: s.shelves[0]})
}

// change calls fn with the folder, as its only writer in any process. It
// creates the folder if need be.
func (s *Store) change(ctx context.Context, fn func(folder) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.opts.ReadOnly {
		return fmt.Errorf("%s is open as %w", s.dir, ErrReadOnly)
	}
	if err := os.MkdirAll(s.dir, dirMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	f := folder{Root: root, shelf: s.shelves[0]}
	if err := f.makePrivateDir(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.dir, err)
	}

	// The lock is not on the store's own folder, which could be the agent's, and locked by a run.
	lockDir := knowledgeDir
	if f.isNotes {
		lockDir = privateDir + "/writing"
	}
	if err := root.MkdirAll(lockDir, dirMode); err != nil {
		return fmt.Errorf("%s: %w", s.dir, err)
	}
	writeLock, err := lock.Wait(ctx, filepath.Join(s.dir, lockDir))
	if err != nil {
		return err
	}
	defer writeLock.Release()
	return fn(f)
}

// viewOrChange is change if apply is set, and view for a dry run.
func (s *Store) viewOrChange(ctx context.Context, apply bool, fn func(folder) error) error {
	if apply {
		return s.change(ctx, fn)
	}
	return s.view(ctx, fn)
}

// makePrivateDir makes the folder that git ignores.
func (f folder) makePrivateDir(ctx context.Context) error {
	const (
		ignoreFile = privateDir + "/.gitignore"
		ignoreAll  = "*\n"
		// Nothing is ignored until ignoreFile is in place, but git never adds
		// a file called ".git".
		tempFile = privateDir + "/.git"
	)
	rules, _, _ := f.read(ignoreFile, MaxEntryBytes) // a file that cannot be read is written again
	if string(rules) == ignoreAll {
		return nil
	}
	if err := f.MkdirAll(privateDir, dirMode); err != nil {
		return err
	}
	privateLock, err := lock.Wait(ctx, filepath.Join(f.Name(), privateDir))
	if err != nil {
		return err
	}
	defer privateLock.Release()
	return f.writeVia(tempFile, ignoreFile, []byte(ignoreAll))
}

// read returns a regular file of at most limit bytes.
func (f folder) read(name string, limit int64) ([]byte, fs.FileInfo, error) {
	// Without O_NONBLOCK, a named pipe would hang the open.
	file, err := f.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a regular file")
	}
	if info.Size() > limit {
		return nil, nil, fmt.Errorf("it is %w of %d MiB: split it", errTooLarge, limit/mebibyte)
	}

	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	// A file shrinks while an editor saves it, and that change will be noticed.
	shrank := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
	if err != nil && !shrank {
		return nil, nil, err
	}
	return data[:n], info, nil
}

// write replaces a file whole or not at all. It is only for use in change,
// whose lock lets every write share one temporary file.
func (f folder) write(name string, data []byte) error {
	temp := privateDir + "/write.tmp"
	if f.isNotes {
		temp = privateDir + "/writing/write.tmp" // it has another lock
	}
	if err := f.writeVia(temp, name, data); err != nil {
		return fmt.Errorf("write %s: %w", filepath.Join(f.Name(), name), err)
	}
	return nil
}

// writeVia replaces a file by way of temp, which the caller holds a lock for.
// Temp has to be in privateDir, so that git never sees what a killed writer left.
func (f folder) writeVia(temp, name string, data []byte) error {
	if err := f.MkdirAll(path.Dir(name), dirMode); err != nil {
		return err
	}
	opts := atomicfile.Options{Mode: fileMode, KeepMode: true, Temp: temp}
	return atomicfile.Write(f.Root, name, bytes.NewReader(data), opts)
}

// move renames a file, and returns when that is on the disk.
func (f folder) move(from, to string) error {
	if err := f.MkdirAll(path.Dir(to), dirMode); err != nil {
		return err
	}
	return atomicfile.Rename(f.Root, from, to)
}

// has reports whether anything has that name, even a broken link.
func (f folder) has(name string) bool {
	_, err := f.Lstat(name)
	return err == nil
}
