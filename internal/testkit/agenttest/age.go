package agenttest

import (
	"regexp"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// Age moves every time and date in the State back, as if d had passed.
// Use [WithFakeClock] instead.
func (r *Rig) Age(d time.Duration) {
	r.t.Helper()
	state := boucle.NewState(r.Open().Config.StateDir)
	values, err := state.Export()
	testenv.Must(r.t, err)
	for name, v := range values {
		values[name] = regexp.MustCompile(`"20\d\d-\d\d-\d\d[^" ]*"`).ReplaceAllFunc(v, func(quoted []byte) []byte {
			for _, layout := range []string{`"` + time.RFC3339Nano + `"`, `"` + time.DateOnly + `"`} {
				if t, err := time.Parse(layout, string(quoted)); err == nil {
					return []byte(t.Add(-d).Format(layout))
				}
			}
			return quoted
		})
	}
	testenv.Must(r.t, state.Import(values))
}
