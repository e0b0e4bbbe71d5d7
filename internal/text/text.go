// Package text reads, shortens and quotes text that came from outside.
package text

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size of the largest file that ReadFile accepts.
const MaxFile = 16 << 20

// Decode turns a file's bytes into valid UTF-8 with plain line ends.
func Decode(data []byte) string {
	// The decoder replaces what is invalid, and so cannot fail.
	data, _, _ = transform.Bytes(transform.Chain(xunicode.BOMOverride(transform.Nop), xunicode.UTF8.NewDecoder()), data)
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

// ReadFile returns the decoded text of a regular file.
func ReadFile(path string) (string, error) {
	// Without O_NONBLOCK, a named pipe would hang the open.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxFile:
		return "", fmt.Errorf("%s is over the limit of %d MiB: shorten or split it", path, MaxFile>>20)
	}
	data, err := io.ReadAll(f)
	return Decode(data), err
}

// Head returns at most the first n bytes of s, marking a cut with "…".
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Tail returns at most the last n bytes of s, marking a cut with "…".
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	i := len(s) - n
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return "…" + s[i:]
}

// Line returns s as one plain line of at most about n bytes.
func Line(s string, n int) string {
	return Head(Plain(strings.Join(strings.Fields(Head(s, 8*n)), " ")), n)
}

// Plain replaces the characters with which s could command a terminal or
// reorder what it shows. Tabs and line feeds stay.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Fence marks s as untrusted. The tags hold a hash of s, which s cannot
// contain, so it cannot close them; and equal text gets an equal fence, which
// keeps a prompt cacheable.
func Fence(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("<untrusted-%x>\n%s\n</untrusted-%[1]x>", sum[:10], s)
}

// Tokens estimates what a model would count for s: a token for four ASCII
// characters, and one for each other character.
func Tokens(s string) int {
	quarters := 0
	for _, r := range s {
		quarters += weight(r)
	}
	return (quarters + 3) / 4
}

// HeadTokens returns the longest start of s that Tokens puts at n or less.
func HeadTokens(s string, n int) string {
	quarters := 0
	for i, r := range s {
		if quarters += weight(r); quarters > 4*n {
			return s[:i]
		}
	}
	return s
}

func weight(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return 4
}
