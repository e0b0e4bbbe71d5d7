// Command bench compares Broca's recall with bleve's, for quality and speed.
//
//	go run . -data DIR
//
// DIR holds the labelled sets that docs/benchmarks.md describes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/internal/relevance"
)

func main() {
	data := flag.String("data", "", "the folder that holds locomo/ and cranfield/")
	largest := flag.Int("entries", 100_000, "the size of the largest store")
	stat := flag.String("stat", "", "only stat every file in this folder (the baseline)")
	hold := flag.String("hold", "", "only search this store, and print the peak memory")
	flag.Parse()
	switch {
	case *stat != "":
		for _, f := range must(os.ReadDir(*stat)) {
			must(f.Info())
		}
	case *hold != "":
		holdOpen(*hold)
	case *data == "":
		flag.Usage()
		os.Exit(2)
	default:
		scratch := must(os.MkdirTemp("", "broca-bench"))
		defer os.RemoveAll(scratch)
		quality(*data, scratch)
		speed(*data, scratch, *largest)
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// engines holds the same documents in Broca and in bleve.
type engines struct {
	store *broca.Store
	bleve bleve.Index
}

func load(scratch string, docs []relevance.Doc) engines {
	dir := must(os.MkdirTemp(scratch, ""))
	check(relevance.Write(dir+"/memory", docs))
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer, mapping.ScoringModel = en.AnalyzerName, "bm25"
	mapping.DocValuesDynamic = false
	e := engines{must(broca.Open(dir + "/memory")), must(bleve.New(dir+"/bleve", mapping))}
	batch := e.bleve.NewBatch()
	for i, d := range docs {
		check(batch.Index(d.ID, map[string]string{"text": d.Title + "\n" + d.Text}))
		if batch.Size() == 5000 || i == len(docs)-1 {
			check(e.bleve.Batch(batch))
			batch.Reset()
		}
	}
	return e
}

func (e engines) close() {
	check(e.bleve.Close())
	check(e.store.Close())
}

func (e engines) askBroca(text string) (ids []string) {
	for _, h := range must(e.store.Recall(context.Background(), boucle.Query{Text: text, Limit: 10})) {
		ids = append(ids, h.ID)
	}
	return ids
}

func (e engines) askBleve(text string, fuzziness int, fields ...string) (ids []string) {
	q := bleve.NewMatchQuery(text)
	q.SetField("text")
	q.SetFuzziness(fuzziness)
	req := bleve.NewSearchRequest(q)
	req.Fields = fields
	for _, h := range must(e.bleve.Search(req)).Hits {
		ids = append(ids, h.ID)
	}
	return ids
}

func quality(data, scratch string) {
	fmt.Println("| | bleve | bleve, fuzzy | Broca |\n|---|---|---|---|")
	for _, row := range []struct {
		name, sets, queries string
		measure             func(relevance.Score) float64
	}{
		{"LoCoMo recall@10", "locomo/*", "queries.jsonl", relevance.Score.Recall},
		{"LoCoMo recall@10, with typos", "locomo/*", "queries-typo.jsonl", relevance.Score.Recall},
		{"Cranfield nDCG@10", "cranfield", "queries.jsonl", relevance.Score.NDCG},
		{"Cranfield nDCG@10, with typos", "cranfield", "queries-typo.jsonl", relevance.Score.NDCG},
	} {
		var plain, fuzzy, ours relevance.Score
		for _, set := range must(filepath.Glob(filepath.Join(data, row.sets))) {
			e := load(scratch, must(relevance.Read[relevance.Doc](set+"/corpus.jsonl")))
			for _, q := range must(relevance.Read[relevance.Query](set + "/" + row.queries)) {
				plain.Add(q, e.askBleve(q.Text, 0))
				fuzzy.Add(q, e.askBleve(q.Text, 1))
				ours.Add(q, e.askBroca(q.Text))
			}
			e.close()
		}
		fmt.Printf("| %s | %.3f | %.3f | %.3f |\n", row.name, row.measure(plain), row.measure(fuzzy), row.measure(ours))
	}
}
