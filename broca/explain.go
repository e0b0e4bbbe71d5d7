package broca

import (
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
)

// explainHit returns the reasons for e's score, in words.
func explainHit(matches []index.Match, e boucle.Entry) []string {
	var reasons []string
	for _, match := range matches {
		reasons = append(reasons, explainMatch(match, e))
	}
	reasons = append(reasons, fmt.Sprintf("confidence %v", e.Confidence))
	if e.Stale {
		reasons = append(reasons, "stale, so it counts for less")
	}
	return reasons
}

func explainMatch(match index.Match, e boucle.Entry) string {
	switch match.How {
	case index.Tag:
		return fmt.Sprintf("tagged %q", match.Term)
	case index.Fuzzy:
		return fmt.Sprintf("%q is spelt nearly like %q", match.Term, match.Word)
	case index.Prefix:
		return fmt.Sprintf("%q starts like %q", match.Term, match.Word)
	}
	if strings.Contains(e.Title, match.Term) {
		return fmt.Sprintf("%q in the title", match.Term)
	}
	return fmt.Sprintf("%q in the text", match.Term)
}

// explainResult returns the reasons that do not come from single words.
func explainResult(result index.Result, isInPeriod bool) []string {
	var reasons []string
	if result.IsNamed {
		reasons = append(reasons, "the query is its title, alias or file name")
	}
	if result.IsNear {
		reasons = append(reasons, "it is near in meaning")
	}
	if isInPeriod {
		reasons = append(reasons, "it dates from when the query says")
	}
	if result.Borrowed {
		reasons = append(reasons, "entries written around it match too")
	}
	return reasons
}
