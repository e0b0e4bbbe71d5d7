// Package excerpt fits the passages of search hits into a number of tokens.
package excerpt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// minTokens is the shortest excerpt that is worth showing.
	minTokens = 25
	// minFurtherTokens is the same for a passage after a hit's first.
	minFurtherTokens = 60
	maxLabelBytes    = 160
	cutMark          = "…"
)

// Fit returns the first of hits, as many as have room, with their Passages cut so that
// all of them take no more than tokens. Frame says what a hit takes beside its [Text].
//
// A better hit gets more room, and what one does not need goes to the others. A hit
// without passages gets one, of its Content. The first hit is kept however few tokens there are.
func Fit(hits []boucle.Hit, tokens int, frame func(boucle.Hit) int) []boucle.Hit {
	var fitted []boucle.Hit
	var needs, shares []int
	for _, hit := range hits {
		if len(hit.Passages) == 0 {
			hit.Passages = []boucle.Passage{{Text: hit.Content}}
		}
		need := 0
		for _, p := range hit.Passages {
			need += labelTokens(hit, p) + text.Tokens(p.Text)
		}
		least := min(need, labelTokens(hit, hit.Passages[0])+minTokens)
		cost := frame(hit) + least
		if cost > tokens && len(fitted) > 0 {
			break
		}
		tokens -= cost
		fitted = append(fitted, hit)
		needs = append(needs, need)
		shares = append(shares, least)
	}
	shareOut(tokens, needs, shares)
	for i, hit := range fitted {
		fitted[i].Passages = cutPassages(hit, shares[i])
	}
	return fitted
}

// shareOut adds tokens to shares, up to needs. The second hit gets half as much as the
// first, the third a third, and so on.
func shareOut(tokens int, needs, shares []int) {
	for tokens > 0 {
		var totalWeight float64
		for i := range needs {
			if shares[i] < needs[i] {
				totalWeight += 1 / float64(i+1)
			}
		}
		if totalWeight == 0 {
			return
		}
		perWeight := float64(tokens) / totalWeight
		for i := range needs {
			added := min(int(perWeight/float64(i+1))+1, needs[i]-shares[i], tokens)
			shares[i] += added
			tokens -= added
		}
	}
}

// cutPassages returns what fits into tokens of hit's passages.
func cutPassages(hit boucle.Hit, tokens int) []boucle.Passage {
	var kept []boucle.Passage
	for i, p := range hit.Passages {
		tokens -= labelTokens(hit, p)
		if i > 0 && tokens < min(minFurtherTokens, text.Tokens(p.Text)) {
			break
		}
		p = cut(p, tokens)
		tokens -= text.Tokens(p.Text)
		kept = append(kept, p)
	}
	return kept
}

// cut returns the stretch of p around its focus that fits into tokens.
func cut(p boucle.Passage, tokens int) boucle.Passage {
	if text.Tokens(p.Text) <= tokens {
		return p
	}
	tokens = max(tokens-2*text.Tokens(cutMark), 1)
	focus := min(max(p.Focus, 0), len(p.Text))

	// A quarter of the room goes to what leads up to the focus, or more if less follows it.
	const leadingShare = 4
	leading := max(tokens/leadingShare, tokens-text.Tokens(p.Text[focus:]))
	if tokens < minFurtherTokens {
		leading = max(0, tokens-text.Tokens(p.Text[focus:]))
	}
	start := focus - len(text.TailTokens(p.Text[:focus], leading))
	if space := strings.IndexAny(p.Text[start:focus], " \n"); start > 0 && space >= 0 {
		start += space + 1
	}
	for start > 0 && start < len(p.Text) && !utf8.RuneStart(p.Text[start]) {
		start--
	}
	shown := text.HeadTokens(p.Text[start:], tokens)
	isCutShort := start+len(shown) < len(p.Text)
	if space := strings.LastIndexAny(shown, " \n"); isCutShort && space > len(shown)/2 {
		shown = shown[:space]
	}

	result := boucle.Passage{Heading: p.Heading, Text: shown}
	if p.Line > 0 {
		result.Line = p.Line + strings.Count(p.Text[:start], "\n")
	}
	if start > 0 {
		result.Text = cutMark + result.Text
	}
	if isCutShort {
		result.Text += cutMark
	}
	return result
}

// Label says where in its entry a passage is. It is empty for one that is the whole of it.
func Label(hit boucle.Hit, p boucle.Passage) string {
	if p.Line == 0 || p.Text == hit.Content {
		return ""
	}
	if p.Heading == "" {
		return fmt.Sprintf("[line %d]", p.Line)
	}
	return fmt.Sprintf("[line %d, under %s]", p.Line, text.Tail(p.Heading, maxLabelBytes))
}

// labelTokens allows for a label that the passage needs only once it is cut.
func labelTokens(hit boucle.Hit, p boucle.Passage) int {
	hit.Content = ""
	p.Line *= 10 // the cut may move it to a longer number
	return text.Tokens(Label(hit, p) + "\n\n\n")
}

// Text returns hit's passages in the order of their lines, each below its label.
func Text(hit boucle.Hit) string {
	passages := slices.Clone(hit.Passages)
	slices.SortStableFunc(passages, func(a, b boucle.Passage) int { return a.Line - b.Line })
	var texts []string
	for _, p := range passages {
		texts = append(texts, strings.TrimPrefix(Label(hit, p)+"\n"+p.Text, "\n"))
	}
	return strings.Join(texts, "\n\n")
}
