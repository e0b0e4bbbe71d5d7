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

// header starts a cache. A gob of stored follows it, then the postings, and then a CRC-32 of it all.
// Its version must change whenever parsing or analysis does, to retire old caches.
const header = "broca index 3\n"

const (
	termSeparator = "\n"
	postingSize   = 4 // bytes
)

var errDamaged = errors.New("the index is damaged")

// stored is an Index as its cache holds it, in the forms that load fastest. The
// cache holds the names of this type and its fields too. The postings stay outside,
// since gob would hold several copies of them in memory.
type stored struct {
	Docs  []*Doc
	Terms string // joined by termSeparator
	Ends  []uint32
}

// Encode returns ix as Decode reads it.
func (ix *Index) Encode() ([]byte, error) {
	all := &ix.settled
	if ix.unsettled > 0 {
		all = ix.settled.merge(ix.numbers, &ix.recent)
	}
	s := stored{
		Docs:  ix.Docs,
		Terms: strings.Join(all.terms, termSeparator),
		Ends:  all.ends,
	}
	buf := bytes.NewBufferString(header)
	if err := gob.NewEncoder(buf).Encode(s); err != nil {
		return nil, err
	}
	data := slices.Grow(buf.Bytes(), postingSize*len(all.postings)+crc32.Size)
	for _, p := range all.postings {
		data = binary.LittleEndian.AppendUint32(data, uint32(p))
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// Decode reads a cache. It fails for one that is damaged, or that another version wrote.
func Decode(data []byte) (*Index, error) {
	payload, err := payloadOf(data)
	if err != nil {
		return nil, err
	}
	rest := bytes.NewBuffer(payload)
	var s stored
	if err := gob.NewDecoder(rest).Decode(&s); err != nil {
		return nil, err
	}
	postings, err := decodePostings(rest.Bytes(), len(s.Docs))
	if err != nil {
		return nil, err
	}
	ix := &Index{
		Docs:    s.Docs,
		facts:   make([]facts, len(s.Docs)),
		settled: table{terms: strings.Split(s.Terms, termSeparator), postings: postings, ends: s.Ends},
	}
	if !ix.settled.hasValidEnds() {
		return nil, errDamaged
	}
	for i, d := range ix.Docs {
		if d.Passages != nil && !d.Passages.isValid() {
			return nil, errDamaged
		}
		ix.facts[i] = factsOf(d)
	}
	ix.settled.letters = make([]letterSet, len(ix.settled.terms))
	for i, term := range ix.settled.terms {
		ix.settled.letters[i] = lettersOfTerm(term)
	}
	ix.settled.findPlaces()
	ix.derive()
	return ix, nil
}

// payloadOf checks a cache's header and checksum, and returns what is between them.
func payloadOf(data []byte) ([]byte, error) {
	end := len(data) - crc32.Size
	if end < len(header) || !bytes.HasPrefix(data, []byte(header)) {
		return nil, errDamaged
	}
	if binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errDamaged
	}
	return data[len(header):end], nil
}

// decodePostings fails if a posting is for a document beyond the docs that there are.
func decodePostings(data []byte, docs int) ([]posting, error) {
	postings := make([]posting, len(data)/postingSize)
	for i := range postings {
		p := posting(binary.LittleEndian.Uint32(data[i*postingSize:]))
		if p.doc() >= docs {
			return nil, errDamaged
		}
		postings[i] = p
	}
	return postings, nil
}

// hasValidEnds reports whether ends divides all the postings among the terms,
// of which there has to be at least one.
func (t *table) hasValidEnds() bool {
	if len(t.ends) != len(t.terms) || !slices.IsSorted(t.ends) {
		return false
	}
	last := t.ends[len(t.ends)-1]
	return int(last) == len(t.postings)
}
