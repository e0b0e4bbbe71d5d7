package index

import "math"

// The parameters of BM25F.
const (
	// bm25K1 sets how soon further mentions of a term stop adding to a score.
	bm25K1 = 1.5
	// bm25B sets how much less a term counts for in a long field.
	bm25B = 0.75
	// titleBoost is how many mentions in the body one in the title is worth.
	titleBoost = 3
	// minBodyLength is the fewest words that a body counts as. It keeps a remark
	// of a few words from beating a real note.
	minBodyLength  = 40
	maxTitleLength = 1000
)

// deriveFieldWeights weighs each title and body by its length against the average.
// It finds the highest confidence on the way.
func (ix *Index) deriveFieldWeights() {
	var titleTotal, bodyTotal uint64
	for i := range ix.facts {
		titleTotal += uint64(ix.facts[i].title)
		bodyTotal += uint64(ix.facts[i].body)
		if confidence := ix.facts[i].confidence; confidence > ix.maxConfidence {
			ix.maxConfidence = confidence
		}
	}

	docs := float32(len(ix.facts))
	perTitleWord := bm25B * docs / float32(titleTotal)
	perBodyWord := bm25B * docs / float32(bodyTotal)
	ix.titleWeight = make([]float32, len(ix.facts))
	ix.bodyWeight = make([]float32, len(ix.facts))
	for i := range ix.facts {
		ix.titleWeight[i] = titleBoost / (1 - bm25B + perTitleWord*float32(ix.facts[i].title))
		ix.bodyWeight[i] = 1 / (1 - bm25B + perBodyWord*float32(ix.facts[i].body))
	}
}

// idf is the inverse document frequency of a term that the given number of
// documents hold: the rarer the term, the higher.
func (ix *Index) idf(holders int) float32 {
	others := len(ix.Docs) - holders
	return float32(math.Log(1 + (float64(others)+0.5)/(float64(holders)+0.5)))
}

// weightOf returns the most that a term can add to a score, if it counts for that share.
func (ix *Index) weightOf(share float32, holders int) float32 {
	return share * ix.idf(holders) * (bm25K1 + 1)
}

// saturate turns a term's weighted count into a score that rises toward weight.
func saturate(weight, count float32) float32 {
	return weight * count / (count + bm25K1)
}
