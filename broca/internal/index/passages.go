package index

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// passageShare is how much of a long note's score comes from its best passage.
	passageShare = 0.5
	// usualPassageWords is the length at which a passage's words count in full.
	usualPassageWords = 100
	// minPassageShare is how well a further passage has to match to be shown, against the best.
	minPassageShare = 0.4
)

// A Key stands for the text of a passage. The cache of vectors goes by it.
type Key uint64

func keyOf(s string) Key {
	sum := sha256.Sum256([]byte(s))
	return Key(binary.LittleEndian.Uint64(sum[:]))
}

// TextsToEmbed returns n's passages as an embedding model is given them, by their keys.
func TextsToEmbed(n note.Note) map[Key]string {
	texts := map[Key]string{}
	for _, passage := range markdown.Passages(n.Content) {
		s := withContext(n, passage)
		texts[keyOf(s)] = s
	}
	return texts
}

// withContext returns a passage below its note's title and its headings, which say what it is about.
func withContext(n note.Note, p markdown.Passage) string {
	const maxTitleBytes = 300
	body := strings.TrimSpace(p.Heading + "\n" + n.Content[p.Start:p.End])
	return strings.TrimSpace(text.Head(n.Title, maxTitleBytes) + "\n" + body)
}

// Keys returns the key of each of d's passages. The caller must not change them.
func (d *Doc) Keys() []Key {
	if d.Passages == nil {
		return []Key{d.Key}
	}
	return d.Passages.Keys
}

// Passages is the index of one long note. It travels with its Doc, so that a search
// ranks the note by its passages without reading it.
type Passages struct {
	// Keys and Lengths have an element for each passage. A length counts words.
	Keys    []Key
	Lengths []uint16
	// Mentions are sorted.
	Mentions []mention
}

// A mention says that a passage holds a term. From the highest bit down, it packs a
// hash of the term, the passage's number and the term's count.
type mention uint64

const (
	mentionCountBits   = 8
	mentionPassageBits = 24
	mentionTermShift   = mentionCountBits + mentionPassageBits
)

// firstMention returns the lowest mention that term could have. The hash is FNV-1a.
func firstMention(term string) mention {
	const basis, prime = 2166136261, 16777619
	hash := uint32(basis)
	for i := range len(term) {
		hash = (hash ^ uint32(term[i])) * prime
	}
	return mention(hash) << mentionTermShift
}

func (m mention) passage() int { return int(m>>mentionCountBits) & (1<<mentionPassageBits - 1) }

func (m mention) count() float32 { return float32(m & math.MaxUint8) }

// mentionsOf returns the mentions of the term that first stands for.
func (p *Passages) mentionsOf(first mention) []mention {
	start, _ := slices.BinarySearch(p.Mentions, first)
	end := start
	for end < len(p.Mentions) && p.Mentions[end]>>mentionTermShift == first>>mentionTermShift {
		end++
	}
	return p.Mentions[start:end]
}

// isValid reports whether a search can use p, which has come from a cache.
func (p *Passages) isValid() bool {
	isBeyond := func(m mention) bool { return m.passage() >= len(p.Lengths) }
	return len(p.Keys) > 0 && len(p.Keys) == len(p.Lengths) && !slices.ContainsFunc(p.Mentions, isBeyond)
}

// countPassages counts the terms of n's text, for the whole note and for each passage.
func (d Analyzed) countPassages(a *terms.Analyzer, n note.Note) {
	passages := markdown.Passages(n.Content)
	d.Key = keyOf(withContext(n, passages[0]))
	if len(passages) == 1 {
		a.Each(n.Content, d.countInBody)
		return
	}

	d.Passages = &Passages{}
	for i, passage := range passages {
		counts := map[string]int{}
		countInPassage := func(t terms.Term) { counts[t.Stem]++ }
		before := d.Body
		a.Each(passage.Heading, countInPassage)
		a.Each(n.Content[passage.Start:passage.End], func(t terms.Term) {
			d.countInBody(t)
			countInPassage(t)
		})
		d.Passages.Keys = append(d.Passages.Keys, keyOf(withContext(n, passage)))
		d.Passages.Lengths = append(d.Passages.Lengths, uint16(d.Body-before))
		for term, count := range counts {
			place := mention(i<<mentionCountBits | min(count, math.MaxUint8))
			d.Passages.Mentions = append(d.Passages.Mentions, firstMention(term)|place)
		}
	}
	slices.Sort(d.Passages.Mentions)
}

// passageScores returns the score that each passage of a long note would have as an
// entry of its own. With titled set, it would have the note's title too.
func (s *Search) passageScores(doc int, titled bool) []float32 {
	passages := s.ix.Docs[doc].Passages
	scores := make([]float32, len(passages.Lengths))
	counts := make([]float32, len(passages.Lengths))
	for _, w := range s.words {
		held := skipTo(w.postings, doc)
		if len(held) == 0 || held[0].doc() != doc {
			continue
		}
		var inTitle float32
		if titled {
			inTitle = held[0].titleCount() * s.ix.titleWeight[doc]
		}
		clear(counts)
		for _, term := range w.terms {
			for _, m := range passages.mentionsOf(firstMention(term)) {
				counts[m.passage()] += m.count()
			}
		}
		for i, count := range counts {
			length := max(float32(passages.Lengths[i]), minBodyLength)
			scores[i] += saturate(w.weight, inTitle+count/(1-bm25B+bm25B*length/usualPassageWords))
		}
	}
	return scores
}

// blendBestPassages gives each long note a share of its best passage's score, since
// the words of a query mean more together than scattered over many pages.
func (s *Search) blendBestPassages() {
	for i := range s.shortlist {
		r := &s.shortlist[i]
		if s.ix.Docs[r.Doc].Passages != nil {
			best := slices.Max(s.passageScores(r.Doc, true))
			r.Score += passageShare * (float64(best) - r.Score)
		}
	}
}

// BestPassages returns the numbers of up to n passages of doc that match, the best
// first. If none does, it returns the first passage.
func (s *Search) BestPassages(doc, n int) []int {
	if s.ix.Docs[doc].Passages == nil {
		return []int{0}
	}
	scores := s.passageScores(doc, false)
	s.addMeaningOfPassages(doc, scores)
	floor := slices.Max(scores) * minPassageShare
	var best []int
	for i, score := range scores {
		if score > floor {
			best = append(best, i)
		}
	}
	if len(best) == 0 {
		return []int{0}
	}
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return firstN(best, n)
}

// Focus returns the offset in passage of the sentence or line that matches best.
func (s *Search) Focus(passage string) int {
	var bestScore float32
	best := 0
	for start := 0; start < len(passage); {
		end := endOfSentence(passage, start)
		if score := s.ScoreOf(passage[start:end]); score > bestScore {
			bestScore = score
			best = start
		}
		start = end
	}
	return best
}

// endOfSentence returns the end of the sentence or line that begins at start. A very
// long one is cut at a space, so that a short excerpt from its start shows its match.
func endOfSentence(s string, start int) int {
	const longSentence = 120
	for i := start + 1; i < len(s); i++ {
		switch before := s[i-1]; {
		case before == '\n':
			return i
		case s[i] == ' ' && (before == '.' || before == '!' || before == '?' || i-start >= longSentence):
			return i + 1
		case before >= utf8.RuneSelf && strings.HasSuffix(s[:i], "。"):
			return i
		}
	}
	return len(s)
}

// ScoreOf adds up the weights of the query's words that sentence holds.
func (s *Search) ScoreOf(sentence string) float32 {
	var score float32
	var seen []int
	s.analyzer.Each(sentence, func(t terms.Term) {
		if i, ok := s.wordsByTerm[t.Stem]; ok && !slices.Contains(seen, i) {
			seen = append(seen, i)
			score += s.words[i].weight
		}
	})
	return score
}
