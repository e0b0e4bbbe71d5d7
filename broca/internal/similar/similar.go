// Package similar finds the entries that say the same thing.
package similar

import (
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// What the overlaps of body, title and tags count for.
var weights = [3]float64{0.5, 0.35, 0.15}

// Groups returns the sets of notes that a chain of alike pairs joins. Both
// the sets and their members keep the order of notes.
func Groups(notes []note.Note, threshold float64) (groups [][]note.Note) {
	type key struct {
		claims, term string
		field        int
	}
	var analyzer terms.Analyzer
	claimsOf := claims()
	holders := map[key][]int{}
	sizes := make([][3]int, len(notes))
	leader := make([]int, len(notes))
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	shared := make([][3]int, len(notes))
	for i, n := range notes {
		leader[i] = i
		claims := claimsOf(n)
		var earlier []int
		for field, text := range [3]string{n.Content, n.Title, strings.Join(n.Tags, " ")} {
			analyzer.Each(text, func(t terms.Term) {
				k := key{claims, t.Stem, field}
				if t.Kind != terms.Word || len(holders[k]) > 0 && holders[k][len(holders[k])-1] == i {
					return
				}
				for _, j := range holders[k] {
					if shared[j] == [3]int{} {
						earlier = append(earlier, j)
					}
					shared[j][field]++
				}
				holders[k] = append(holders[k], i)
				sizes[i][field]++
			})
		}
		for _, j := range earlier {
			if overlap(shared[j], sizes[i], sizes[j]) >= threshold-1e-9 {
				a, b := find(i), find(j)
				leader[max(a, b)] = min(a, b)
			}
			shared[j] = [3]int{}
		}
	}
	groups = make([][]note.Note, len(notes))
	for i, n := range notes {
		groups[find(i)] = append(groups[find(i)], n)
	}
	return slices.DeleteFunc(groups, func(g []note.Note) bool { return len(g) < 2 })
}

// overlap is the weighted Jaccard index of the fields that either note has.
func overlap(shared, a, b [3]int) float64 {
	var sum, total float64
	for f, w := range weights {
		if union := a[f] + b[f] - shared[f]; union > 0 {
			sum, total = sum+w*float64(shared[f])/float64(union), total+w
		}
	}
	return sum / total
}

// claims returns a function that spells what two notes must have in common to
// be merged: type, expiry, their numbers in order and each negated clause.
func claims() func(note.Note) string {
	number := regexp.MustCompile(`(?:\B[-−])?\pN+(?:[.,:]\pN+)*|[零一二三四五六七八九十百千万]+|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion|dozen|half|once|twice|first|second|third|fourth|fifth)\b`)
	negation := regexp.MustCompile(`(?:\b(?:no|not|never|none|nor|neither|nothing|nobody|nowhere|cannot|without|avoid\w*|stop\w*|dis(?:abl|allow)\w*|off|false|un\w+(?:ed|ble)|un(?:safe|true)|in(?:valid|correct|active|secure)|impossible|(?:do|does|did|ca|wo|is)nt|ne|pas|jamais|nicht|nie|kein\w*|nunca)\b|\w+n['’]t\b|ない|ません|[不没無无])[^.,;:!?\n。]*`)
	return func(n note.Note) string {
		said := terms.Fold(n.Title + "\n" + n.Content)
		parts := []string{terms.Fold(n.Type), note.Day(note.Expiry(n.Entry)).String()}
		for _, claim := range slices.Concat(number.FindAllString(said, -1), negation.FindAllString(said, -1)) {
			if claim = strings.Join(strings.Fields(claim), " "); !slices.Contains(parts, claim) {
				parts = append(parts, claim)
			}
		}
		return strings.Join(parts, "\n")
	}
}
