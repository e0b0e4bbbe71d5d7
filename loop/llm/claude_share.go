package llm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// A claudeRateLimit says how much of a subscription is used. It counts all that the
// subscription's owner does, and not only this agent.
type claudeRateLimit struct {
	// These are about the window that Type names.
	claudeWindow
	Status string
	Type   string `json:"rateLimitType"`

	IsUsingOverage bool
	Windows        map[string]claudeWindow `json:"unifiedWindows"`
}

// A claudeWindow is a period, such as five hours, with a limit of its own.
type claudeWindow struct {
	// Utilization runs from 0 to 1.
	Utilization float64
	ResetsAt    int64
}

func (w claudeWindow) end() time.Time {
	if w.ResetsAt <= 0 {
		return time.Time{}
	}
	return time.Unix(w.ResetsAt, 0)
}

// refusedUntil returns the end of the limit that refuses calls, or zero. Healthy
// runs carry a reset time too, and paid overage goes on past a spent window.
func (l claudeRateLimit) refusedUntil() time.Time {
	if l.Status != "rejected" || l.IsUsingOverage {
		return time.Time{}
	}
	return l.end()
}

// beyondShare returns the wait that leaves the rest of the subscription to its owner,
// or nil if there need be none. Of several windows, the last to reset counts.
func (l claudeRateLimit) beyondShare(share float64, wording boucle.Wording, now time.Time) *boucle.QuotaError {
	if share <= 0 {
		return nil
	}
	var limit *boucle.QuotaError
	waitFor := func(window claudeWindow, cause string) {
		end := storedtime.LimitEnd(window.end(), now)
		if !end.After(now) || limit != nil && !end.After(limit.ResetAt) {
			return
		}
		limit = &boucle.QuotaError{
			ResetAt: end,
			Message: fmt.Sprintf("%s, and %s leaves the rest to its owner; %s ends this wait", cause,
				wording.Setting(setting.SubscriptionShare), wording.Command("resume", "loop.Loop.Resume")),
		}
	}
	checkWindow := func(name string, window claudeWindow) {
		if window.Utilization >= share {
			const percent = 100
			name = strings.ReplaceAll(name, "_", "-")
			used := window.Utilization * percent
			waitFor(window, fmt.Sprintf("%.0f%% of the subscription's %s window is used", used, name))
		}
	}

	for _, name := range slices.Sorted(maps.Keys(l.Windows)) {
		checkWindow(name, l.Windows[name])
	}
	checkWindow(l.Type, l.claudeWindow)
	if l.IsUsingOverage {
		waitFor(l.claudeWindow, "the subscription has gone into paid overage")
	}
	return limit
}
