package index_test

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const header = "broca index 3\n"

// sampleIndex returns the index that testdata/version-3.cache holds.
func sampleIndex() *index.Index {
	notes := newNotes("The children ran to the café.", "Is parentId set in 東京?", "cat cat cat\n# Dogs\ndog")
	notes[0].Title = "A day out"
	notes[0].Tags = []string{"#Trips"}
	notes[1].TTLDays = 3
	notes[1].Undated = true
	notes[2].Stale = true
	notes[2].Confidence = 0.25
	return build(notes)
}

func encode(t rapid.TB, ix *index.Index) []byte {
	data, err := ix.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t rapid.TB, data []byte) *index.Index {
	ix, err := index.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return ix
}

func withChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// If this test fails, caches on disk are out of date: change the version in the
// cache's header, and add a sample of the new version.
func TestTheCacheFormatIsStable(t *testing.T) {
	saved := []byte(testenv.Read(t, "testdata/version-3.cache"))
	testenv.Equal(t, "the bytes are the same", bytes.Equal(encode(t, sampleIndex()), saved), true)

	testenv.Equal(t, "answers", answers(decode(t, saved)), answers(sampleIndex()))
}

func TestAnIndexReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ix := build(anyNotes.Draw(t, "notes"))
		decoded := decode(t, encode(t, ix))
		if !reflect.DeepEqual(decoded.Docs, ix.Docs) || answers(decoded) != answers(ix) {
			t.Fatalf("wrote %+v\nread %+v", ix, decoded)
		}
	})
}

func TestDecodeRefusesADamagedCache(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := encode(t, build(anyNotes.Draw(t, "notes")))
		// The draw counts from the end, since small numbers are the most likely.
		at := len(data) - rapid.IntRange(1, len(data)).Draw(t, "place")
		if _, err := index.Decode(data[:at]); err == nil {
			t.Fatal("a truncated cache was accepted")
		}
		data[at] ^= rapid.ByteMin(1).Draw(t, "flipped bits")
		if _, err := index.Decode(data); err == nil {
			t.Fatal("a changed cache was accepted")
		}
	})
}

func TestDecodeRefusesOtherFiles(t *testing.T) {
	data := encode(t, sampleIndex())
	payload := data[len(header) : len(data)-crc32.Size]
	for name, file := range map[string][]byte{
		"an empty file":   nil,
		"a bare header":   []byte(header),
		"another version": withChecksum(slices.Concat([]byte("broca index 1\n"), payload)),
		"another payload": withChecksum([]byte(header + "text")),
	} {
		if _, err := index.Decode(file); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

// A search would panic on these caches, although their checksums are right.
func TestDecodeRefusesAnInconsistentCache(t *testing.T) {
	type payload struct {
		Docs  []index.Doc
		Terms string
		Ends  []uint32
	}
	// The payload comes second, since gob numbers types in the order in which
	// it meets them, and TestTheCacheFormatIsStable compares those numbers.
	encode(t, sampleIndex())
	decode := func(change func(*payload)) error {
		p := payload{
			Docs:  []index.Doc{{Name: "a.md"}},
			Terms: "a\nb",
			Ends:  []uint32{1, 2},
		}
		change(&p)
		buf := bytes.NewBufferString(header)
		testenv.Must(t, gob.NewEncoder(buf).Encode(p))
		buf.Write(make([]byte, 8)) // two postings
		_, err := index.Decode(withChecksum(buf.Bytes()))
		return err
	}

	testenv.Must(t, decode(func(*payload) {}))
	for name, change := range map[string]func(*payload){
		"a posting without a document": func(p *payload) { p.Docs = nil },
		"a term without an end":        func(p *payload) { p.Terms = "a\nb\nc" },
		"a long note without passages": func(p *payload) { p.Docs[0].Passages = &index.Passages{} },
		"no ends":                      func(p *payload) { p.Ends = nil },
		"ends out of order":            func(p *payload) { p.Ends = []uint32{3, 2} },
		"an end past the postings":     func(p *payload) { p.Ends = []uint32{1, 3} },
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Fails(t, decode(change), "damaged")
		})
	}
}
