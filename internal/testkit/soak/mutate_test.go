package soak

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var mutateFlag = flag.Bool("mutate", false, "show that each check fails without its protection")

// TestMutationsStillApply only reads the source, so it is cheap enough to run always.
func TestMutationsStillApply(t *testing.T) {
	for _, m := range mutations {
		t.Run(string(m.breaks), func(t *testing.T) { m.apply(t) })
	}
}

func TestEachCheckFailsWithoutItsProtection(t *testing.T) {
	if !*mutateFlag {
		t.Skip("this soaks many times, and so runs only with -mutate")
	}
	// A fault may not come up in one short soak, or may strike where it does no harm.
	const (
		seeds      = 5
		iterations = 60
	)
	for _, m := range mutations {
		t.Run(string(m.breaks), func(t *testing.T) {
			binary := m.build(t)
			for seed := *seedFlag; seed < *seedFlag+seeds; seed++ {
				w := newWorld(t, binary, iterations)
				w.soak(seed)
				violations := w.violations[m.breaks]
				if len(violations) > 0 {
					t.Logf("seed %d: %d times, such as %s", seed, len(violations), violations[0])
					return
				}
			}
			t.Errorf("the soak did not notice the loss of this: %s", m.removes)
		})
	}
}

// apply returns the text of each file that m edits, by path. It changes nothing on disk.
func (m mutation) apply(t *testing.T) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, e := range m.edits {
		source, ok := sources[e.file]
		if !ok {
			source = testenv.Read(t, testenv.Root(), e.file)
		}
		times := strings.Count(source, e.old)
		if times != 1 {
			t.Fatalf("%s holds %q %d times, want once: update mutations_test.go to take out this protection:\n%s",
				e.file, e.old, times, m.removes)
		}
		sources[e.file] = strings.Replace(source, e.old, e.new, 1)
	}
	return sources
}

// build returns the path of a boucle that was built with m. The go command reads
// the edited files through an overlay, so the repository stays as it is.
func (m mutation) build(t *testing.T) string {
	t.Helper()
	dir := testenv.Dir(t)
	replace := map[string]string{}
	for file, source := range m.apply(t) {
		testenv.Write(t, dir, file, source)
		replace[filepath.Join(testenv.Root(), file)] = filepath.Join(dir, file)
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	testenv.Must(t, err)
	testenv.Write(t, dir, "overlay.json", string(overlay))

	binary := dir + "/boucle"
	testenv.Go(t, testenv.Root(), "build", "-overlay", dir+"/overlay.json", "-o", binary, "./cmd/boucle")
	return binary
}
