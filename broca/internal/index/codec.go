package index

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
)

// magic must change whenever parsing or analysis does, to retire old caches.
const magic = "broca index 2\n"

// stored is an Index as its cache holds it, in the forms that load fastest.
type stored struct {
	Docs     []Doc
	Terms    string
	Ends     []uint32
	Postings []byte
}

func checksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
}

// Encode returns ix as Decode reads it.
func (ix *Index) Encode() ([]byte, error) {
	s := stored{ix.Docs, strings.Join(ix.terms, "\n"), ix.ends, make([]byte, 0, 4*len(ix.postings))}
	for _, p := range ix.postings {
		s.Postings = binary.LittleEndian.AppendUint32(s.Postings, uint32(p))
	}
	buf := bytes.NewBufferString(magic)
	err := gob.NewEncoder(buf).Encode(s)
	return append(buf.Bytes(), checksum(buf.Bytes())...), err
}

// Decode fails for a cache that is damaged, or that another version wrote.
func Decode(data []byte) (*Index, error) {
	damaged := errors.New("the index is damaged")
	end := len(data) - crc32.Size
	if end < len(magic) || !bytes.HasPrefix(data, []byte(magic)) || !bytes.Equal(data[end:], checksum(data[:end])) {
		return nil, damaged
	}
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(data[len(magic):end])).Decode(&s); err != nil {
		return nil, err
	}
	ix := &Index{Docs: s.Docs, terms: strings.Split(s.Terms, "\n"), ends: s.Ends, postings: make([]posting, len(s.Postings)/4)}
	for i := range ix.postings {
		if ix.postings[i] = posting(binary.LittleEndian.Uint32(s.Postings[4*i:])); ix.postings[i].doc() >= len(ix.Docs) {
			return nil, damaged
		}
	}
	if len(ix.terms) != len(ix.ends) || !slices.IsSorted(ix.ends) || int(ix.ends[len(ix.ends)-1]) != len(ix.postings) {
		return nil, damaged
	}
	ix.finish()
	return ix, nil
}
