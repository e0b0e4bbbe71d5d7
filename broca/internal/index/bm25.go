package index

import "math"

// The parameters of BM25F.
const (
	// bm25K1 sets how soon further mentions of a term stop adding to a score.
	bm25K1 = 1.2
	// bm25B sets how much less a term counts for in a long field.
	bm25B = 0.75
	// titleBoost is how many mentions in the body one in the title is worth.
	titleBoost = 3
	// minBodyLength is the fewest words that a body counts as. It keeps a remark
	// of a few words from beating a real note.
	minBodyLength = 40
)

func titleLength(d *Doc) float64 {
	return float64(max(d.Title, 1))
}

func bodyLength(d *Doc) float64 {
	return float64(max(d.Body, minBodyLength))
}

// deriveFieldWeights weighs each title and body by its length against the average.
func (ix *Index) deriveFieldWeights() {
	var titleTotal, bodyTotal float64
	for i := range ix.Docs {
		titleTotal += titleLength(&ix.Docs[i])
		bodyTotal += bodyLength(&ix.Docs[i])
	}

	docs := float64(len(ix.Docs))
	lengthNorm := func(length, total float64) float64 {
		return 1 - bm25B + bm25B*length*docs/total
	}
	ix.titleWeight = make([]float32, len(ix.Docs))
	ix.bodyWeight = make([]float32, len(ix.Docs))
	for i := range ix.Docs {
		ix.titleWeight[i] = float32(titleBoost / lengthNorm(titleLength(&ix.Docs[i]), titleTotal))
		ix.bodyWeight[i] = float32(1 / lengthNorm(bodyLength(&ix.Docs[i]), bodyTotal))
	}
}

// idf is the inverse document frequency of a term that the given number of
// documents hold: the rarer the term, the higher.
func (ix *Index) idf(holders int) float32 {
	others := len(ix.Docs) - holders
	return float32(math.Log(1 + (float64(others)+0.5)/(float64(holders)+0.5)))
}

// saturate turns a term's weighted count into a score that rises toward weight.
func saturate(weight, count float32) float32 {
	return weight * count / (count + bm25K1)
}
