package vectors

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// A file is magic, a random generation, and then records. A record is a key, the number
// of dimensions, a byte for each, and a CRC-32 of all that. The first has the probe.
const (
	magic          = "broca vectors 1\n"
	generationSize = 16
	keySize        = 8
	headSize       = keySize + 4
)

// A Set holds vectors by the keys of their texts. The zero value is empty. It is safe
// for concurrent use.
//
// It also holds the probe: what its model made of one fixed text. That tells whether a
// server still runs that model, whatever it calls it.
type Set struct {
	mu    sync.RWMutex
	probe Vector
	byKey map[uint64]Vector

	// header is that of the file that was last read, and size how much of that file is valid.
	header string
	size   int64
}

// Get returns the vector with that key.
func (s *Set) Get(key uint64) (Vector, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	v, ok := s.byKey[key]
	return v, ok
}

// Len counts the vectors.
func (s *Set) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.byKey)
}

// IsFrom reports whether s could hold the vectors of the model that gave probe.
func (s *Set) IsFrom(probe Vector) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.byKey) == 0 || s.probe.IsSameAs(probe)
}

// Add adds vectors from the model that gave probe. Those of another model are dropped.
func (s *Set) Add(probe Vector, added map[uint64]Vector) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil || !s.probe.IsSameAs(probe) {
		s.reset(probe, "")
	}
	maps.Copy(s.byKey, added)
}

func (s *Set) reset(probe Vector, header string) {
	s.probe = probe
	s.byKey = map[uint64]Vector{}
	s.header = header
	s.size = 0
}

// Keep drops the vectors whose keys are not wanted.
func (s *Set) Keep(wanted map[uint64]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byKey, func(key uint64, _ Vector) bool { return !wanted[key] })
}

// Load reads what file has gained since the last call, or all of a file that has been
// replaced. It stops at damage, such as a killed writer leaves. It returns the size of
// the valid part, after which more records may go, or 0 if there is none.
func (s *Set) Load(file io.ReaderAt) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	header := make([]byte, len(magic)+generationSize)
	if _, err := file.ReadAt(header, 0); err != nil || !strings.HasPrefix(string(header), magic) {
		return 0
	}
	if string(header) != s.header {
		_, probe, size := readRecord(io.NewSectionReader(file, int64(len(header)), math.MaxInt32))
		if size == 0 {
			return 0
		}
		s.reset(probe, string(header))
		s.size = int64(len(header)) + size
	}

	const bufferSize = 64 << 10
	records := bufio.NewReaderSize(io.NewSectionReader(file, s.size, math.MaxInt64-s.size), bufferSize)
	for {
		key, v, size := readRecord(records)
		if size == 0 {
			return s.size
		}
		s.byKey[key] = v
		s.size += size
	}
}

// readRecord returns a size of 0 if there is no whole record.
func readRecord(r io.Reader) (key uint64, v Vector, size int64) {
	head := make([]byte, headSize)
	if _, err := io.ReadFull(r, head); err != nil {
		return 0, Vector{}, 0
	}
	dimensions := binary.LittleEndian.Uint32(head[keySize:])
	if dimensions > maxDimensions {
		return 0, Vector{}, 0
	}
	rest := make([]byte, dimensions+crc32.Size)
	if _, err := io.ReadFull(r, rest); err != nil {
		return 0, Vector{}, 0
	}
	sum := crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, rest[:dimensions])
	if sum != binary.LittleEndian.Uint32(rest[dimensions:]) {
		return 0, Vector{}, 0
	}
	values := make([]int8, dimensions)
	for i := range values {
		values[i] = int8(rest[i])
	}
	return binary.LittleEndian.Uint64(head), withLength(values), int64(len(head) + len(rest))
}

// Records returns vectors as they are appended to a file.
func Records(vectors map[uint64]Vector) []byte {
	var data []byte
	for _, key := range slices.Sorted(maps.Keys(vectors)) {
		start := len(data)
		data = binary.LittleEndian.AppendUint64(data, key)
		data = binary.LittleEndian.AppendUint32(data, uint32(len(vectors[key].values)))
		for _, x := range vectors[key].values {
			data = append(data, byte(x))
		}
		data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data[start:]))
	}
	return data
}

// Encode returns a whole new file.
func (s *Set) Encode() []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	header := []byte(magic + rand.Text()[:generationSize])
	return slices.Concat(header, Records(map[uint64]Vector{0: s.probe}), Records(s.byKey))
}
