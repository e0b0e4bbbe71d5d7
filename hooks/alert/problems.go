package alert

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

const lastingPrefix = "lasting "

// noteProblems raises those that need a person at once, and any other once,
// when its source has had problems for a day.
func (b book) noteProblems(rec boucle.Record, dir string) {
	seen := map[string]bool{}
	for _, p := range rec.Problems {
		if p.NeedsPerson {
			b.raise(fmt.Sprintf("problem %s %.8x", p.Source, sha256.Sum256([]byte(p.Key))),
				Message{Agent: rec.Agent, Subject: "needs you (" + p.Source + ")", Body: fmt.Sprintf("%s\nSeen: %s\nWhere: %s", p.Text, stamp(rec.Started), dir)})
			continue
		}
		key := lastingPrefix + p.Source
		it := cmp.Or(b[key], &item{Since: rec.Started})
		it.Message = Message{Agent: rec.Agent, Subject: "a problem for over a day (" + p.Source + ")", Body: fmt.Sprintf("%s\nSince: %s\nWhere: %s\nTry: boucle doctor", p.Text, stamp(it.Since), dir)}
		it.Raised, it.Pending = time.Now().UTC(), it.Sent.IsZero() && rec.Started.Sub(it.Since) > day
		b[key], seen[key] = it, true
	}
	if rec.Outcome == boucle.OutcomeOK { // any other may not have got as far as the source
		maps.DeleteFunc(b, func(key string, _ *item) bool { return strings.HasPrefix(key, lastingPrefix) && !seen[key] })
	}
}
