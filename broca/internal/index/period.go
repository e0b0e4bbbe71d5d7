package index

import (
	"time"

	"github.com/boucle-go/boucle/broca/internal/period"
)

// periodBoost is what the score of an entry is multiplied by, if it dates from when the query says.
const periodBoost = 1.5

// findPeriod reads a date out of the query. In a long one, such as a goal, a date is incidental.
func (s *Search) findPeriod(query string) {
	const maxBytes = 400
	if len(query) <= maxBytes {
		s.period = period.Find(query, time.Unix(s.now, 0))
	}
}

// IsInPeriod reports whether doc dates from when the query says.
func (s *Search) IsInPeriod(doc int) bool {
	return s.period.Includes(s.ix.facts[doc].created)
}
