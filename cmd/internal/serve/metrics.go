package serve

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/boucle-go/boucle/cmd/internal/metrics"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/loop/agent"
)

func (s *Server) showMetrics(w http.ResponseWriter, r *http.Request) {
	var agents []metrics.Agent
	for _, one := range survey(r.Context(), s.roster.refresh()) {
		if one.Status.State == agent.HealthGone && one.Status.Healthy {
			continue
		}
		agents = append(agents, metrics.Agent{Name: one.Key, Status: one.Status, Totals: s.totals.of(one)})
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, metrics.Text(agents...)) // the client may have gone
}

// A totalsCache spares each scrape but the first the reading of every agent's whole log. Any
// goroutine may use it.
type totalsCache struct {
	mu sync.Mutex
	// settled is by state folder.
	settled map[string]settledTotals
}

// settledTotals sum up the iterations before end, whose records no longer change.
type settledTotals struct {
	history.Totals
	end time.Time
}

func (c *totalsCache) of(one summary) history.Totals {
	last := one.Status.Last
	if one.Agent == nil || last == nil {
		return history.Totals{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled == nil {
		c.settled = map[string]settledTotals{}
	}
	settled := c.settled[one.StateDir]
	if last.Started.After(settled.end) {
		newer := one.Agent.History(agent.HistoryOptions{Since: settled.end, Before: last.Started})
		settled = settledTotals{Totals: history.Sum(newer).Plus(settled.Totals), end: last.Started}
		c.settled[one.StateDir] = settled
	}
	return history.Sum(one.Agent.History(agent.HistoryOptions{Since: settled.end})).Plus(settled.Totals)
}
