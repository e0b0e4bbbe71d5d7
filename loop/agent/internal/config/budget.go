package config

import (
	"reflect"
	"slices"
)

// Budget is the [budget] table. For each key, zero is no limit.
type Budget struct {
	IterationUSD      float64 `toml:"iteration_usd"`
	DailyUSD          float64 `toml:"daily_usd"`
	DailyTokens       int64   `toml:"daily_tokens"`
	SubscriptionShare float64 `toml:"subscription_share"`
}

// Stricter returns for each key the stricter of the two limits.
func (b Budget) Stricter(other Budget) Budget {
	return Budget{
		IterationUSD:      stricter(b.IterationUSD, other.IterationUSD),
		DailyUSD:          stricter(b.DailyUSD, other.DailyUSD),
		DailyTokens:       stricter(b.DailyTokens, other.DailyTokens),
		SubscriptionShare: stricter(b.SubscriptionShare, other.SubscriptionShare),
	}
}

func stricter[Limit float64 | int64](a, b Limit) Limit {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Keys names the limits that are set.
func (b Budget) Keys() []string {
	var keys []string
	for field, value := range reflect.ValueOf(b).Fields() {
		if !value.IsZero() {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	return keys
}

// OnlyLowersBudget reports whether an edit of a boucle.toml lowers some of its limits,
// and means the same in every other respect.
func OnlyLowersBudget(before, after string) bool {
	old, oldWarnings, err := Parse(before)
	if err != nil {
		return false
	}
	edited, warnings, err := Parse(after)
	if err != nil || !slices.Equal(warnings, oldWarnings) {
		return false
	}
	isLower := edited.Budget != old.Budget && edited.Budget == edited.Budget.Stricter(old.Budget)
	if !isLower || !slices.Equal(edited.Budget.Keys(), old.Budget.Keys()) {
		return false
	}
	edited.Budget = old.Budget
	return reflect.DeepEqual(edited, old)
}
