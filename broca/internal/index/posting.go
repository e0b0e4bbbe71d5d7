package index

import "slices"

// A posting says that a document holds a term. From the highest bit down, it
// packs the document's number, the term's count in the title and its count in
// the body. Postings therefore sort by document.
type posting uint32

const (
	bodyBits  = 7
	titleBits = 3
	countBits = titleBits + bodyBits

	maxBodyCount  = 1<<bodyBits - 1
	maxTitleCount = 1<<titleBits - 1
	countMask     = 1<<countBits - 1
)

// MaxDocs is as many documents as a posting can number.
const MaxDocs = 1 << (32 - countBits)

// The postings of a term that occurs once.
const (
	onceInBody  posting = 1
	onceInTitle posting = 1 << bodyBits
)

func (p posting) doc() int {
	return int(p >> countBits)
}

func (p posting) titleCount() float32 {
	return float32((p >> bodyBits) & maxTitleCount)
}

func (p posting) bodyCount() float32 {
	return float32(p & maxBodyCount)
}

// withDoc returns a posting with the counts of p, for another document.
func (p posting) withDoc(doc int) posting {
	return p&countMask | posting(doc)<<countBits
}

// plusOneInTitle raises the title's count, unless it is at its limit.
func (p posting) plusOneInTitle() posting {
	if p.titleCount() == maxTitleCount {
		return p
	}
	return p + onceInTitle
}

// plusOneInBody raises the body's count, unless it is at its limit.
func (p posting) plusOneInBody() posting {
	if p.bodyCount() == maxBodyCount {
		return p
	}
	return p + onceInBody
}

// skipTo drops the postings before doc. Since doc is usually near, it takes
// steps that double in length, and then searches only within the last.
func skipTo(postings []posting, doc int) []posting {
	target := posting(0).withDoc(max(doc, 0))
	step := 1
	for step <= len(postings) && postings[step-1] < target {
		postings = postings[step:]
		step *= 2
	}
	lastStep := postings[:min(step-1, len(postings))]
	i, _ := slices.BinarySearch(lastStep, target)
	return postings[i:]
}

// union returns the postings of two terms as those of one.
func union(a, b []posting) []posting {
	if len(a) == 0 {
		return b
	}
	both := make([]posting, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].doc() < a[0].doc() {
			a, b = b, a
		}
		p := a[0]
		a = a[1:]
		if p.doc() == b[0].doc() {
			p = p.plus(b[0])
			b = b[1:]
		}
		both = append(both, p)
	}
	return append(append(both, a...), b...)
}

// plus adds the counts of other to those of p, up to their limits.
func (p posting) plus(other posting) posting {
	title := posting(min(p.titleCount()+other.titleCount(), maxTitleCount))
	body := posting(min(p.bodyCount()+other.bodyCount(), maxBodyCount))
	return (title*onceInTitle + body).withDoc(p.doc())
}
