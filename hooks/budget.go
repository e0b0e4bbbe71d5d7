package hooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/setting"
)

const (
	// keptIDs is how many earlier iterations' ids are kept beside a new one.
	keptIDs = 3
	// roundingUSD allows for a sum of floats that falls just short of the limit.
	roundingUSD = 1e-9
)

// Budget counts what each iteration uses, failed and killed ones too, and
// skips the model once a day's limit is reached, until local midnight. The
// iteration that reaches a limit may overshoot it.
type Budget struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// DailyUSD limits the known and the estimated cost together. Zero means no limit.
	DailyUSD float64
	// DailyTokens limits input and output tokens together, which also holds for
	// models that report no price. Zero means no limit.
	DailyTokens int64
}

// dailySpend is what one day's iterations have used. Only [Budget] changes it,
// at [boucle.StageDone]. A killed iteration gets that stage in the next run, so
// a crash loses no usage, and Counted keeps it from being added twice.
type dailySpend struct {
	Day   string       `json:"day"`
	Usage boucle.Usage `json:"usage"`
	// Counted holds the ids of the last iterations that were added.
	Counted []string `json:"counted"`
	// Reported says that a person has been told that the limit is reached.
	Reported bool `json:"told"`
}

// advanceToToday starts a new day if one has come.
func (s *dailySpend) advanceToToday() {
	if today := time.Now().Format(time.DateOnly); s.Day != today {
		*s = dailySpend{Day: today, Counted: s.Counted}
	}
}

// add counts an iteration's usage, unless that has been done.
func (s *dailySpend) add(id string, used boucle.Usage) {
	if slices.Contains(s.Counted, id) {
		return
	}
	s.Usage = s.Usage.Plus(used)
	oldest := max(0, len(s.Counted)-keptIDs)
	s.Counted = append(s.Counted[oldest:], id)
}

func loadSpend(state *boucle.State) (dailySpend, error) {
	var spend dailySpend
	if err := state.Load(layout.SpendKey, &spend); err != nil {
		return dailySpend{}, err
	}
	spend.advanceToToday()
	return spend, nil
}

// Today returns what has been used since local midnight.
func (Budget) Today(state *boucle.State) (boucle.Usage, error) {
	spend, err := loadSpend(state)
	if err != nil {
		return boucle.Usage{}, err
	}
	return spend.Usage, nil
}

// Handle implements [boucle.Hook].
func (b Budget) Handle(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch stage {
	case boucle.StageAdmit:
		return b.admit(it)
	case boucle.StageDone:
		return b.count(it)
	}
	return nil
}

// admit skips the model if a limit is reached.
func (b Budget) admit(it *boucle.Iteration) error {
	if b.DailyUSD <= 0 && b.DailyTokens <= 0 {
		return nil
	}
	spend, err := loadSpend(it.State)
	if err != nil {
		return err
	}
	reached := b.limitReached(spend.Usage, it.Wording)
	if reached == "" {
		return nil
	}
	if !spend.Reported {
		it.AddProblem(boucle.Problem{
			Source:      "budget",
			ForOperator: true,
			NeedsPerson: true,
			Key:         spend.Day + reached,
			Text:        reached + ": no model is called again on " + spend.Day + ", unless that limit is raised",
		})
	}
	return &boucle.SkipError{Reason: boucle.ReasonBudget, Detail: reached}
}

// limitReached says which limit the usage has reached, or returns "".
func (b Budget) limitReached(used boucle.Usage, wording boucle.Wording) string {
	if b.DailyUSD > 0 && used.CostUSD+used.EstimatedUSD >= b.DailyUSD-roundingUSD {
		limit := wording.Setting(setting.DailyUSD)
		return fmt.Sprintf("%s spent today, of $%.2f (%s)", history.Cost(used), b.DailyUSD, limit)
	}
	tokens := used.InputTokens + used.OutputTokens
	if b.DailyTokens > 0 && tokens >= b.DailyTokens {
		limit := wording.Setting(setting.DailyTokens)
		return fmt.Sprintf("%d tokens used today, of %d (%s)", tokens, b.DailyTokens, limit)
	}
	return ""
}

// count adds the iteration's usage to today's.
func (b Budget) count(it *boucle.Iteration) error {
	used := it.Snapshot().Usage
	overBudget := it.Reason == boucle.ReasonBudget
	if used == (boucle.Usage{}) && !overBudget {
		return nil
	}
	if used.Unpriced && used.EstimatedUSD == 0 && b.DailyUSD > 0 && b.DailyTokens == 0 {
		it.AddProblem(boucle.Problem{
			Source:      "budget",
			ForOperator: true,
			Text: fmt.Sprintf("a model call reported no price, so %s does not cover it: set %s too",
				it.Wording.Setting(setting.DailyUSD), it.Wording.Setting(setting.ShortDailyTokens)),
		})
	}
	var spend dailySpend
	return it.State.Update(layout.SpendKey, &spend, func() error {
		spend.advanceToToday()
		spend.add(it.ID, used)
		spend.Reported = overBudget
		return nil
	})
}
