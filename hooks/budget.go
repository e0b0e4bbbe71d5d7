package hooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
)

const spendKey = "budget.spend"

// Budget counts what each iteration uses, failed and killed ones too, and
// skips the model once a day's limit is reached, until local midnight. The
// iteration that reaches a limit may overshoot it.
type Budget struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// DailyUSD limits the known cost. Zero means no limit.
	DailyUSD float64
	// DailyTokens limits input and output tokens together, which also holds for
	// models that report no price. Zero means no limit.
	DailyTokens int64
}

type spend struct {
	Day   string       `json:"day"`
	Usage boucle.Usage `json:"usage"`
	// Counted holds the last ids, since a killed run may be done twice.
	Counted []string `json:"counted"`
	Told    bool     `json:"told"`
}

// roll starts a new day if one has come.
func (s *spend) roll() {
	if today := time.Now().Format(time.DateOnly); s.Day != today {
		*s = spend{Day: today, Counted: s.Counted}
	}
}

// Today returns what has been used since local midnight.
func (Budget) Today(state *boucle.State) (boucle.Usage, error) {
	var s spend
	err := state.Load(spendKey, &s)
	s.roll()
	return s.Usage, err
}

// reached says which limit u has reached, or returns "".
func (b Budget) reached(u boucle.Usage) string {
	switch tokens := u.InputTokens + u.OutputTokens; {
	case b.DailyUSD > 0 && u.CostUSD >= b.DailyUSD-1e-9:
		return fmt.Sprintf("$%.2f spent today, of $%.2f ([budget] daily_usd)", u.CostUSD, b.DailyUSD)
	case b.DailyTokens > 0 && tokens >= b.DailyTokens:
		return fmt.Sprintf("%d tokens used today, of %d ([budget] daily_tokens)", tokens, b.DailyTokens)
	}
	return ""
}

// Handle implements [boucle.Hook].
func (b Budget) Handle(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	var s spend
	used := it.Snapshot().Usage
	switch {
	case stage == boucle.StageAdmit && (b.DailyUSD > 0 || b.DailyTokens > 0):
		if err := it.State.Load(spendKey, &s); err != nil {
			return err
		}
		s.roll()
		reached := b.reached(s.Usage)
		if reached == "" {
			return nil
		}
		if !s.Told {
			it.AddProblem(boucle.Problem{Source: "budget", NeedsPerson: true, Key: s.Day + reached, Text: reached + ": no model is called again on " + s.Day + ", unless that limit is raised"})
		}
		return &boucle.SkipError{Reason: boucle.ReasonBudget, Detail: reached}
	case stage == boucle.StageDone && (used != boucle.Usage{} || it.Reason == boucle.ReasonBudget):
		if used.Unpriced && b.DailyUSD > 0 && b.DailyTokens == 0 {
			it.AddProblem(boucle.Problem{Source: "budget", Text: "a model call reported no price, so [budget] daily_usd does not cover it: set daily_tokens too"})
		}
		return it.State.Update(spendKey, &s, func() error {
			if s.roll(); !slices.Contains(s.Counted, it.ID) {
				s.Usage, s.Counted = s.Usage.Plus(used), append(s.Counted[max(0, len(s.Counted)-3):], it.ID)
			}
			s.Told = it.Reason == boucle.ReasonBudget
			return nil
		})
	}
	return nil
}
