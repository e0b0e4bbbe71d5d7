package main

import (
	"fmt"
	"path/filepath"

	"github.com/boucle-go/boucle/broca/internal/relevance"
)

// A dataset is a collection with relevance labels, and the measure that it is known by.
type dataset struct {
	name    string
	pattern string // matches its folders, each of which is searched on its own
	measure func(relevance.Score) float64
}

var datasets = []dataset{
	{name: "LoCoMo recall@10", pattern: "locomo/*", measure: relevance.Score.Recall},
	{name: "Cranfield nDCG@10", pattern: "cranfield", measure: relevance.Score.NDCG},
}

// printQuality prints a table of how well each engine ranks.
func printQuality(data, scratch string) {
	fmt.Println("| | bleve | bleve, fuzzy | Broca |")
	fmt.Println("|---|---|---|---|")
	for _, set := range datasets {
		dirs := must(filepath.Glob(filepath.Join(data, set.pattern)))
		scoreEngines(scratch, dirs, "queries.jsonl").print(set.name, set.measure)
		scoreEngines(scratch, dirs, "queries-typo.jsonl").print(set.name+", with typos", set.measure)
	}
}

// A qualityRow holds each engine's score for the same queries.
type qualityRow struct{ bleve, fuzzyBleve, broca relevance.Score }

// scoreEngines puts the queries in each folder's queriesFile to that folder's corpus.
func scoreEngines(scratch string, dirs []string, queriesFile string) qualityRow {
	var row qualityRow
	for _, dir := range dirs {
		e := loadEngines(scratch, readDocs(dir+"/corpus.jsonl"))
		for _, q := range readQueries(dir + "/" + queriesFile) {
			row.bleve.Add(q, e.askBleve(q.Text, noTypos))
			row.fuzzyBleve.Add(q, e.askBleve(q.Text, oneTypo))
			row.broca.Add(q, e.askBroca(q.Text))
		}
		e.close()
	}
	return row
}

func (r qualityRow) print(name string, measure func(relevance.Score) float64) {
	fmt.Printf("| %s | %.3f | %.3f | %.3f |\n", name, measure(r.bleve), measure(r.fuzzyBleve), measure(r.broca))
}

func readDocs(file string) []relevance.Doc { return must(relevance.Read[relevance.Doc](file)) }

func readQueries(file string) []relevance.Query { return must(relevance.Read[relevance.Query](file)) }
