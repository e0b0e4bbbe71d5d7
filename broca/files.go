package broca

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/boucle-go/boucle/lock"
)

// The parts of a store's folder.
const (
	knowledgeDir = "knowledge"
	archiveDir   = "archive"
	journalDir   = "journal"
	privateDir   = ".broca" // caches and temporary files, ignored by git
)

// A folder is the store's folder, which no name or link can lead out of.
type folder struct{ *os.Root }

// view calls f with the folder, unless there is none yet.
func (s *Store) view(ctx context.Context, f func(folder) error) error {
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
	return f(folder{root})
}

// change calls f with the folder, as its only writer in any process.
func (s *Store) change(ctx context.Context, f func(folder) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(knowledgeDir, 0o777); err != nil {
		return fmt.Errorf("%s: %w", s.dir, err)
	}
	// The store's own folder could be the agent's, which a run keeps locked.
	held, err := lock.Wait(ctx, filepath.Join(s.dir, knowledgeDir))
	if err != nil {
		return err
	}
	defer held.Release()
	if err := (folder{root}).makePrivate(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.dir, err)
	}
	return f(folder{root})
}

func (s *Store) viewOrChange(ctx context.Context, change bool, f func(folder) error) error {
	if change {
		return s.change(ctx, f)
	}
	return s.view(ctx, f)
}

// makePrivate makes the folder that git ignores.
func (d folder) makePrivate(ctx context.Context) error {
	const ignore, all = privateDir + "/.gitignore", "*\n"
	if data, _, _ := d.read(ignore, MaxEntryBytes); string(data) == all {
		return nil
	}
	if err := d.MkdirAll(privateDir, 0o777); err != nil {
		return err
	}
	held, err := lock.Wait(ctx, filepath.Join(d.Name(), privateDir))
	if err != nil {
		return err
	}
	defer held.Release()
	// Nothing is ignored yet, but git never adds a file called ".git".
	return d.writeVia(privateDir+"/.git", ignore, []byte(all))
}

var errTooLarge = errors.New("over the size limit")

// read returns a regular file of at most limit bytes.
func (d folder) read(name string, limit int64) ([]byte, fs.FileInfo, error) {
	// Without O_NONBLOCK, a named pipe would hang the open.
	f, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, nil, fmt.Errorf("it is %w of %d MiB: split it", errTooLarge, limit>>20)
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // an editor is saving it, and the change will be noticed
	}
	return data[:n], info, err
}

// write replaces a file whole or not at all. It is only for use in change,
// whose lock lets every write share one temporary file.
func (d folder) write(name string, data []byte) error {
	if err := d.writeVia(privateDir+"/write.tmp", name, data); err != nil {
		return fmt.Errorf("write %s: %w", filepath.Join(d.Name(), name), err)
	}
	return nil
}

func (d folder) writeVia(temp, name string, data []byte) error {
	_ = d.Remove(temp) // left by a killed writer; if it stays, the open fails
	f, err := d.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, statErr := d.Stat(name); statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = d.move(temp, name)
	}
	if err != nil {
		_ = d.Remove(temp) // it may be what filled the disk
	}
	return err
}

// move renames a file, and returns when that is on the disk.
func (d folder) move(from, to string) error {
	if err := d.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	if err := d.Rename(from, to); err != nil {
		return err
	}
	parent, err := d.Open(path.Dir(to))
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := parent.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // this file system cannot sync a folder
}

func (d folder) has(name string) bool {
	_, err := d.Lstat(name)
	return err == nil
}
