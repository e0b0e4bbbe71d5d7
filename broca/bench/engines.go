package main

import (
	"context"
	"os"
	"slices"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/internal/relevance"
)

const (
	// hitsPerQuery is also what bleve returns by default.
	hitsPerQuery = 10
	docsPerBatch = 5000
	// textField is the one field of a document in bleve.
	textField = "text"
)

// How many letters of a word bleve lets a query get wrong.
const (
	noTypos = 0
	oneTypo = 1
)

// engines holds the same documents in Broca and in bleve.
type engines struct {
	// dir holds memory/ for Broca and bleve/ for bleve.
	dir   string
	broca *broca.Store
	bleve bleve.Index
}

// loadEngines gives docs to both engines, in a new folder under scratch.
func loadEngines(scratch string, docs []relevance.Doc) engines {
	dir := must(os.MkdirTemp(scratch, ""))
	check(relevance.Write(dir+"/memory", docs))
	return engines{
		dir:   dir,
		broca: must(broca.Open(dir + "/memory")),
		bleve: loadBleve(dir+"/bleve", docs),
	}
}

func loadBleve(dir string, docs []relevance.Doc) bleve.Index {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer = en.AnalyzerName
	mapping.ScoringModel = "bm25"
	mapping.DocValuesDynamic = false
	index := must(bleve.New(dir, mapping))
	for chunk := range slices.Chunk(docs, docsPerBatch) {
		batch := index.NewBatch()
		for _, doc := range chunk {
			check(batch.Index(doc.ID, map[string]string{textField: doc.Title + "\n" + doc.Text}))
		}
		check(index.Batch(batch))
	}
	return index
}

func (e engines) close() {
	check(e.bleve.Close())
	check(e.broca.Close())
}

// askBroca returns the ids of Broca's hits, the best first.
func (e engines) askBroca(text string) []string {
	hits := must(e.broca.Recall(context.Background(), boucle.Query{Text: text, Limit: hitsPerQuery}))
	var ids []string
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// askBleve returns the ids of bleve's hits, the best first. Bleve also has to
// load the named fields of each hit.
func (e engines) askBleve(text string, typos int, fields ...string) []string {
	query := bleve.NewMatchQuery(text)
	query.SetField(textField)
	query.SetFuzziness(typos)
	request := bleve.NewSearchRequest(query)
	request.Fields = fields
	result := must(e.bleve.Search(request))
	var ids []string
	for _, hit := range result.Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}
