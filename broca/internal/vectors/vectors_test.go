package vectors_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/broca/internal/vectors"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func vector(t rapid.TB, values ...float32) vectors.Vector {
	v, err := vectors.New(values)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRoundingKeepsTheCosine(t *testing.T) {
	cosine := vector(t, 3e-9, 4e-9).Cosine(vector(t, -40, 90))
	want := (3*-40 + 4*90) / (5 * math.Hypot(40, 90))
	testenv.Equal(t, "it is within 0.01", math.Abs(float64(cosine)-want) < 0.01, true)
	testenv.Equal(t, "with no direction", vector(t, 0, 0).Cosine(vector(t, 1, 1)), 0)
	testenv.Equal(t, "with other dimensions", vector(t, 1).Cosine(vector(t, 1, 1)), 0)

	_, err := vectors.New([]float32{1, float32(math.NaN())})
	testenv.Fails(t, err, "no number")
}

func TestADamagedFileGivesWhatCameBeforeTheDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var written vectors.Set
		written.Add(vector(t, 1, 0), nil)
		file := written.Encode()
		ends := []int{len(file)}
		for key := range uint64(rapid.IntRange(1, 5).Draw(t, "records")) {
			file = append(file, vectors.Records(map[uint64]vectors.Vector{key: vector(t, 1, float32(key))})...)
			ends = append(ends, len(file))
		}

		at := rapid.IntRange(ends[0], len(file)-1).Draw(t, "place")
		damaged := slices.Clone(file)
		damaged[at] ^= rapid.ByteMin(1).Draw(t, "flipped bits")
		if rapid.Bool().Draw(t, "cut off") {
			damaged = damaged[:at]
		}
		whole, _ := slices.BinarySearch(ends[1:], at+1)
		var read vectors.Set
		if size := read.Load(bytes.NewReader(damaged)); read.Len() != whole || size != int64(ends[whole]) {
			t.Fatalf("read %d vectors in %d bytes, want %d in %d", read.Len(), size, whole, ends[whole])
		}

		// The reader goes on from there, once a writer has put the rest right.
		read.Load(bytes.NewReader(file))
		last := uint64(len(ends) - 2)
		if v, _ := read.Get(last); !v.IsSameAs(vector(t, 1, float32(last))) {
			t.Fatalf("the last vector is %v", v)
		}
	})
}

func TestASetHoldsTheVectorsOfOneModel(t *testing.T) {
	first, second := vector(t, 1, 0), vector(t, 0, 1)
	var set, replacement vectors.Set
	set.Add(first, map[uint64]vectors.Vector{1: first})
	testenv.Equal(t, "from a server that varies", set.IsFrom(vector(t, 1, 0.01)), true)
	testenv.Equal(t, "from another model", set.IsFrom(second), false)

	replacement.Add(second, map[uint64]vectors.Vector{2: second})
	set.Load(bytes.NewReader(replacement.Encode()))
	_, hasOld := set.Get(1)
	testenv.Equal(t, "the old vector is kept", hasOld, false)
	testenv.Equal(t, "from the file's model", set.IsFrom(second), true)
}
