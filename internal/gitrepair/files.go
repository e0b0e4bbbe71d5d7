package gitrepair

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/atomicfile"
)

// tempFile is where a file is written before it is moved into place. It is
// outside refs, where git would take it for a ref.
const tempFile = "boucle-repair.tmp"

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readAt returns size bytes of a file from offset, which counts from the end if it is negative.
func readAt(path string, offset int64, size int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if offset < 0 {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		offset = max(0, info.Size()+offset)
	}
	data := make([]byte, size)
	n, err := file.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:n], nil
}

// describe returns the path of a damaged file with the way in which it is damaged.
func describe(path string) string {
	start, err := readAt(path, 0, 1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path + " (missing)"
	case err == nil && len(start) == 0:
		return path + " (empty)"
	case err == nil && start[0] == 0:
		return path + " (filled with zeros)"
	}
	return path + " (cut short or garbled)"
}

// keepCopy copies a file into the repair's folder of damaged files, if it holds anything.
func (f *fixer) keepCopy(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(bytes.Trim(data, "\x00")) == 0 {
		return nil
	}
	if f.aside == "" {
		f.aside = f.common(asideDir, time.Now().UTC().Format("20060102-150405.000"))
	}
	name := strings.TrimPrefix(path, f.CommonDir+"/")
	target := filepath.Join(f.aside, name)
	if exists(target) {
		return nil // the first copy is the one from before the repair
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return atomicfile.WriteFile(target, data, atomicfile.Options{Mode: 0o600})
}

// remove takes a damaged file out of git's sight, and keeps a copy.
func (f *fixer) remove(path string) error {
	if err := f.keepCopy(path); err != nil {
		return fmt.Errorf("set %s aside: %w", path, err)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replace gives a file of the repository new content, and keeps a copy of the old.
func (f *fixer) replace(path, content string) error {
	if err := f.keepCopy(path); err != nil {
		return fmt.Errorf("set %s aside: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	base := f.CommonDir
	if strings.HasPrefix(path, f.GitDir+"/") {
		base = f.GitDir
	}
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	options := atomicfile.Options{Mode: 0o666, KeepMode: true, Temp: tempFile}
	err = atomicfile.Write(root, strings.TrimPrefix(path, base+"/"), strings.NewReader(content), options)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
