// Package textfile reads text files as people save them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest file that [Read] accepts.
const MaxSize = 16 << 20

// Decode turns a file's bytes into valid UTF-8 with plain line ends. The bytes
// are read as UTF-8, unless a byte order mark says that they are UTF-16.
func Decode(data []byte) string {
	// The decoders replace what is invalid, and so cannot fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	decoded, _ = unicode.UTF8.NewDecoder().Bytes(decoded)
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

// Read returns the decoded text of a regular file.
func Read(path string) (string, error) {
	// Without O_NONBLOCK, a named pipe would hang the open.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	if info.Size() > MaxSize {
		return "", fmt.Errorf("%s is over the limit of %d MiB: shorten or split it", path, MaxSize>>20)
	}
	data, err := io.ReadAll(f)
	if err != nil {
		return "", err
	}
	return Decode(data), nil
}
