package textfile_test

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/textfile"
)

const byteOrderMark = "\ufeff"

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                      "",
		"a\r\nb\rc\n\r\r\n":     "a\nb\nc\n\n\n",
		byteOrderMark + "a":     "a",
		"a" + byteOrderMark:     "a" + byteOrderMark,
		"caf\xe9 au lait":       "caf\ufffd au lait",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
	} {
		testenv.Equal(t, "Decode", textfile.Decode([]byte(data)), want)
	}
}

func TestDecodeMakesValidTextOfAnyBytes(t *testing.T) {
	anyStart := rapid.SampledFrom([]string{"", byteOrderMark, "\xff\xfe", "\xfe\xff"})
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(anyStart.Draw(t, "start"))
		data = append(data, rapid.SliceOf(rapid.Byte()).Draw(t, "rest")...)
		got := textfile.Decode(data)
		if !utf8.ValidString(got) || strings.Contains(got, "\r") {
			t.Fatalf("Decode = %q", got)
		}
	})
}

func encodeUTF16(s string, order binary.AppendByteOrder) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + s)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestDecodeReadsTextHoweverItWasSaved(t *testing.T) {
	anyText := rapid.StringOf(rapid.RuneFrom([]rune("a é漢😀\t\n")))
	anyLineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"})
	rapid.Check(t, func(t *rapid.T) {
		want := anyText.Draw(t, "text")
		saved := strings.ReplaceAll(want, "\n", anyLineEnd.Draw(t, "line end"))
		for encoding, data := range map[string][]byte{
			"UTF-8":             []byte(saved),
			"UTF-8 with a mark": []byte(byteOrderMark + saved),
			"UTF-16LE":          encodeUTF16(saved, binary.LittleEndian),
			"UTF-16BE":          encodeUTF16(saved, binary.BigEndian),
		} {
			if got := textfile.Decode(data); got != want {
				t.Fatalf("%s: Decode = %q, want %q", encoding, got, want)
			}
		}
	})
}

func TestReadDecodesAndFollowsLinks(t *testing.T) {
	dir := testenv.Dir(t, "a.md", byteOrderMark+"one\r\ntwo")
	testenv.Must(t, os.Symlink("a.md", filepath.Join(dir, "link.md")))
	for _, name := range []string{"a.md", "link.md"} {
		got, err := textfile.Read(filepath.Join(dir, name))
		testenv.Must(t, err)
		testenv.Equal(t, name, got, "one\ntwo")
	}
}

func TestReadReportsAMissingFile(t *testing.T) {
	_, err := textfile.Read(filepath.Join(t.TempDir(), "missing.md"))
	testenv.Equal(t, "the error is ErrNotExist", errors.Is(err, fs.ErrNotExist), true)
}

func TestReadRefusesWhatIsNotARegularFile(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
	for _, path := range []string{dir, pipe} {
		_, err := textfile.Read(path)
		testenv.Fails(t, err, path, "is not a regular file")
	}
}

func TestReadHasASizeLimit(t *testing.T) {
	path := filepath.Join(testenv.Dir(t, "big.md", ""), "big.md")

	testenv.Must(t, os.Truncate(path, textfile.MaxSize))
	got, err := textfile.Read(path)
	testenv.Must(t, err)
	testenv.Equal(t, "length", len(got), textfile.MaxSize)

	testenv.Must(t, os.Truncate(path, textfile.MaxSize+1))
	_, err = textfile.Read(path)
	testenv.Fails(t, err, path, "over the limit of 16 MiB")
}
