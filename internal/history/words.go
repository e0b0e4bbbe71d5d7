package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

const oneCent = 0.01

// Outcome words an outcome and its reason.
func Outcome(rec boucle.Record) string {
	if rec.Reason == "" {
		return string(rec.Outcome)
	}
	return fmt.Sprintf("%s (%s)", rec.Outcome, rec.Reason)
}

// Cost words a cost, and does not pretend that an unknown one is nothing.
func Cost(u boucle.Usage) string {
	switch {
	case u.EstimatedUSD > 0:
		return fmt.Sprintf("about $%.2f ($%.2f of it estimated)", u.CostUSD+u.EstimatedUSD, u.EstimatedUSD)
	case u.Unpriced && u.CostUSD == 0:
		return "unknown"
	case u.Unpriced:
		return fmt.Sprintf("$%.2f or more", u.CostUSD)
	case u.CostUSD > 0 && u.CostUSD < oneCent:
		return fmt.Sprintf("$%.4f", u.CostUSD)
	default:
		return fmt.Sprintf("$%.2f", u.CostUSD)
	}
}

// Spend words a day's cost beside its limit, which may be zero.
func Spend(today boucle.Usage, dailyUSD float64) string {
	if dailyUSD > 0 {
		return fmt.Sprintf("%s of $%.2f", Cost(today), dailyUSD)
	}
	return Cost(today)
}

// Commits words an iteration's newest commit in each work tree, or returns "" if it has none.
// The tree is named unless the agent folder is the only one.
func Commits(rec boucle.Record) string {
	isOwnFolderOnly := len(rec.Changes) == 1 && rec.Changes[0].Tree == boucle.AgentTree
	if len(rec.Changes) == 0 || isOwnFolderOnly {
		return fmt.Sprintf("%.7s", rec.Commit)
	}
	var commits []string
	for _, change := range rec.Changes {
		commits = append(commits, fmt.Sprintf("%.7s in %s", change.Commit, change.Tree))
	}
	return strings.Join(commits, " and ")
}

// Gist returns a line of at most about n bytes on what happened.
func Gist(rec boucle.Record, n int) string {
	account := strings.TrimSpace(cmp.Or(rec.Detail, rec.Answer))
	firstLine, _, _ := strings.Cut(account, "\n")
	return text.Line(firstLine, n)
}
