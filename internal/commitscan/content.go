package commitscan

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/conflict"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Content is read in chunks, so that no file is too large to check. The chunks
// overlap, since a private key may straddle a cut.
const (
	chunkSize    = 4 << 20
	chunkOverlap = 16 << 10
)

// A hit is a secret, and for a known one where in the content it is.
type hit struct {
	secret.Hit
	// text counts the calls that [eachText] made before the one with the secret.
	text int
	// start is the offset in that text.
	start int
}

// A summary is what the checks need to know of a file or a message.
type summary struct {
	// hits has each secret once.
	hits []hit
	// mayConflict says that the content has what may be conflict markers.
	mayConflict bool
	size        int64
}

// summarize reads all the content of a file.
func summarize(content io.Reader, file string, known []string, allowed bool) (summary, error) {
	var sum summary
	seen := map[secret.Hit]bool{}
	texts := 0
	size, err := eachText(content, func(text string) {
		for _, found := range secret.All(file, text, known, allowed) {
			if seen[found] {
				continue
			}
			h := hit{Hit: found, text: texts}
			h.Value = strings.Clone(found.Value) // so that the chunk can be freed
			if found.Kind == secret.KindKnown {
				h.start = strings.Index(text, found.Value)
			}
			seen[h.Hit] = true
			sum.hits = append(sum.hits, h)
		}
		sum.mayConflict = sum.mayConflict || conflict.MayBeIn(text)
		texts++
	})
	sum.size = size
	return sum, err
}

// eachText calls use with each chunk of content, in each way that it can be read.
// It returns the size of the content.
func eachText(content io.Reader, use func(text string)) (int64, error) {
	var size int64
	var buffer bytes.Buffer
	var utf16Mark []byte
	for first := true; ; first = false {
		n, err := buffer.ReadFrom(io.LimitReader(content, int64(chunkSize-buffer.Len())))
		if err != nil {
			return 0, err
		}
		size += n
		data := buffer.Bytes()
		if first && (bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))) {
			utf16Mark = bytes.Clone(data[:2])
		}
		isLast := len(data) < chunkSize
		if !isLast {
			data = data[:cutBefore(data, len(data), utf16Mark != nil)]
		}
		for _, text := range readings(data, utf16Mark) {
			use(text)
		}
		if isLast {
			return size, nil
		}
		buffer.Next(cutBefore(data, len(data)-chunkOverlap, utf16Mark != nil))
	}
}

// cutBefore returns the start of a line shortly before end, or else end. Half a
// token would not be recognised as one that was there before.
func cutBefore(data []byte, end int, isUTF16 bool) int {
	from := end - chunkOverlap
	lineEnd := bytes.LastIndexByte(data[from:end], '\n')
	if lineEnd < 0 {
		return end
	}
	cut := from + lineEnd + 1
	if isUTF16 {
		cut += cut % 2
	}
	return cut
}

// readings returns data as plain text and, if it may be that, also as UTF-16. A
// file can be both, as when a shell has appended to one that was saved on Windows.
func readings(data, utf16Mark []byte) []string {
	plain := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	switch {
	case utf16Mark != nil:
		return []string{plain, textfile.Decode(slices.Concat(utf16Mark, bytes.TrimPrefix(data, utf16Mark)))}
	case strings.Contains(plain, "\x00"):
		// Without a mark, the byte order is not known. Either is ASCII with zeros in between.
		return []string{plain, strings.ReplaceAll(plain, "\x00", "")}
	}
	return []string{plain}
}
