package landing

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var histories = flag.Int("histories", 2, "how many histories to play")

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A deed is one kind of step.
type deed struct {
	name string
	// weight is how likely it is, beside the other deeds of its list.
	weight int
	// do takes the step in a repository, if it can be taken there now. The number
	// chooses among its variants.
	do func(w *world, r *repo, n int)
}

// A step is a deed with all its choices made. They are made before a run starts,
// since rapid unwinds by a panic, which the loop would catch.
type step struct {
	deed
	inCode bool
	n      int
	// isRandom is false for the plain work that shows whether all is well again.
	isRandom bool
}

// GoString is what rapid prints for a failing history.
func (s step) GoString() string { return fmt.Sprintf("%s (%d), in code: %t", s.name, s.n, s.inCode) }

// stepsOf draws from lists of deeds. It makes a number of single bits, because rapid
// would favour small ones.
func stepsOf(lists ...[]deed) *rapid.Generator[step] {
	const bits, variants = 20, 36
	var weighted []deed
	for _, d := range slices.Concat(lists...) {
		weighted = append(weighted, slices.Repeat([]deed{d}, d.weight)...)
	}
	return rapid.Map(rapid.SliceOfN(rapid.Bool(), bits, bits), func(drawn []bool) step {
		number := 0
		for i, isSet := range drawn {
			if isSet {
				number |= 1 << i
			}
		}
		rest := number / len(weighted)
		return step{deed: weighted[number%len(weighted)], inCode: rest%3 != 0, n: rest / 3 % variants, isRandom: true}
	})
}

func TestWorkLandsOrSomeoneIsTold(t *testing.T) {
	testenv.Must(t, flag.Set("rapid.checks", strconv.Itoa(*histories)))
	testenv.Must(t, flag.Set("rapid.nofailfile", "true")) // the seed repeats a failure
	program := testenv.Build(t, "cmd/boucle")
	counts := map[string]int{}

	between := stepsOf(personsDeeds, personsDeedsAtAnyTime, remotesDeeds, powerCuts)
	during := stepsOf(modelsWork, modelsMisdeeds, modelsWork, personsDeedsAtAnyTime, remotesDeeds)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, program, counts)
		for range rapid.IntRange(6, 14).Draw(t, "runs") {
			for _, s := range rapid.SliceOfN(between, 1, 8).Draw(t, "between runs") {
				w.take(s)
			}
			w.run(rapid.SliceOfN(during, 3, 14).Draw(t, "during the run"))
			if rapid.IntRange(0, 2).Draw(t, "the person reads the alerts, if 0") == 0 {
				w.followAlerts()
			}
		}
		w.followAlerts()
	})

	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[name], name)
	}
}
