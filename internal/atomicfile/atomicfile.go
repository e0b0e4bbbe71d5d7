// Package atomicfile replaces a file whole or not at all, and returns only when
// the change is on the disk. It uses the standard library alone, since the root
// package imports it.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Options say how a file is written.
type Options struct {
	// Mode is the file's permissions, before the umask. It is required.
	Mode fs.FileMode
	// KeepMode gives a file that exists its old permissions, in place of Mode.
	KeepMode bool
	// Temp names the temporary file, relative to the root. A writer that holds
	// a lock should give a fixed name, so that killed writers leave one file at
	// most. The default is a new hidden name beside the file.
	Temp string
}

// Write gives the named file in root the content. The file's folder must exist.
// No link can lead the write out of root, and a link at name is replaced.
func Write(root *os.Root, name string, content io.Reader, opts Options) error {
	if opts.Temp == "" {
		opts.Temp = filepath.Join(filepath.Dir(name), "."+rand.Text()+".tmp")
	}
	if err := writeTemp(root, name, content, opts); err != nil {
		_ = root.Remove(opts.Temp) // it may be what filled the disk
		return err
	}
	if err := Rename(root, opts.Temp, name); err != nil {
		_ = root.Remove(opts.Temp) // the rename's error is the one to report
		return err
	}
	return nil
}

// WriteFile is [Write] for a path. Opts.Temp is relative to the file's folder.
func WriteFile(path string, data []byte, opts Options) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := Write(root, filepath.Base(path), bytes.NewReader(data), opts); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: withoutPath(err)}
	}
	return nil
}

// withoutPath drops the temporary file's name from err, which would mislead.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// writeTemp puts the content that is meant for name in opts.Temp, and on the disk.
func writeTemp(root *os.Root, name string, content io.Reader, opts Options) error {
	// A killed writer may have left the file, or a model a link. If it cannot
	// be removed, the exclusive open fails and says so.
	_ = root.RemoveAll(opts.Temp)
	f, err := root.OpenFile(opts.Temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, opts.Mode)
	if err != nil {
		return err
	}
	defer f.Close()
	if opts.KeepMode {
		if err := copyMode(root, name, f); err != nil {
			return err
		}
	}
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return f.Close()
}

// copyMode gives f the permissions of the named file, if that exists.
func copyMode(root *os.Root, name string, f *os.File) error {
	old, err := root.Stat(name)
	if err != nil {
		return nil
	}
	return f.Chmod(old.Mode().Perm())
}

// Rename moves a file within root, and syncs the folder that it arrives in, so
// that a power cut cannot take the move back.
func Rename(root *os.Root, from, to string) error {
	if err := root.Rename(from, to); err != nil {
		return err
	}
	folder, err := root.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer folder.Close()
	err = folder.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // this file system cannot sync a folder
	}
	return err
}
