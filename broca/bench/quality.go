package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocaembed"
	"github.com/boucle-go/boucle/broca/internal/relevance"
	"github.com/boucle-go/boucle/internal/text"
)

// A dataset is a collection with relevance labels, and the measure that it is known by.
type dataset struct {
	name    string
	pattern string // matches its folders, each of which is searched on its own
	measure func(relevance.Score) float64
}

var datasets = []dataset{
	{name: "aws nDCG@10", pattern: "aws", measure: relevance.Score.NDCG},
	{name: "til, title first", pattern: "til", measure: relevance.Score.First},
	{name: "Cranfield nDCG@10", pattern: "cranfield", measure: relevance.Score.NDCG},
	{name: "LoCoMo recall@10", pattern: "locomo/*", measure: relevance.Score.Recall},
}

// printQuality prints a table of how well each engine ranks. Without embedURL, its last column is NaN.
func printQuality(data, scratch, embedURL string) {
	fmt.Println("| | bleve | bleve, fuzzy | Broca | Broca, with embeddings |")
	fmt.Println("|---|---|---|---|---|")
	for _, set := range datasets {
		var clean, typos qualityRow
		for _, dir := range must(filepath.Glob(filepath.Join(data, set.pattern))) {
			e := loadEngines(scratch, readDocs(dir+"/corpus.jsonl"))
			embedded := e.withEmbeddings(embedURL)
			clean.add(e, embedded, readQueries(dir+"/queries.jsonl"))
			typos.add(e, embedded, readQueries(dir+"/queries-typo.jsonl"))
			e.close()
		}
		clean.print(set.name, set.measure)
		typos.print(set.name+", with typos", set.measure)
	}
	printAnswers(data+"/aws", scratch)
}

// withEmbeddings returns e's store with a vector for every passage, or nil if there is no server.
func (e engines) withEmbeddings(embedURL string) *broca.Store {
	if embedURL == "" {
		return nil
	}
	embedder := must(brocaembed.New(brocaembed.Options{URL: embedURL, Model: "all-minilm"}))
	store := must(broca.OpenWith(e.broca.Dir(), broca.Options{Embedder: embedder}))
	must(store.Embed(context.Background(), broca.EmbedOptions{}))
	return store
}

// A qualityRow holds each engine's score for the same queries.
type qualityRow struct{ bleve, fuzzyBleve, broca, embedded relevance.Score }

func (r *qualityRow) add(e engines, embedded *broca.Store, queries []relevance.Query) {
	for _, q := range queries {
		r.bleve.Add(q, e.askBleve(q.Text, noTypos))
		r.fuzzyBleve.Add(q, e.askBleve(q.Text, oneTypo))
		r.broca.Add(q, e.askBroca(q.Text))
		if embedded != nil {
			r.embedded.Add(q, engines{broca: embedded}.askBroca(q.Text))
		}
	}
}

func (r qualityRow) print(name string, measure func(relevance.Score) float64) {
	fmt.Printf("| %s | %.3f | %.3f | %.3f | %.3f |\n",
		name, measure(r.bleve), measure(r.fuzzyBleve), measure(r.broca), measure(r.embedded))
}

// printAnswers says how often the text that is shown of a right page holds the answer.
func printAnswers(dir, scratch string) {
	const headBytes = 2000
	e := loadEngines(scratch, readDocs(dir+"/corpus.jsonl"))
	defer e.close()
	queries := readQueries(dir + "/queries.jsonl")
	var found, inHead, inPassages, inTool, tokens int
	count := func(counter *int, q relevance.Query, shown string) {
		if q.HoldsAnswer(shown) {
			*counter++
		}
	}
	for _, q := range queries {
		shown, size := e.askTool(q.Text)
		tokens += size
		isRight := func(hit boucle.Hit) bool { return slices.Contains(q.Relevant, hit.ID) }
		hits := must(e.broca.Recall(context.Background(), boucle.Query{Text: q.Text, Limit: hitsPerQuery}))
		rank := slices.IndexFunc(hits, isRight)
		if rank < 0 {
			continue
		}
		found++
		count(&inHead, q, text.Head(hits[rank].Content, headBytes))
		best := hits[rank].Passages
		count(&inPassages, q, best[0].Text+"\n"+best[min(1, len(best)-1)].Text)
		if rank < len(shown) {
			count(&inTool, q, shown[rank].Content)
		}
	}
	fmt.Printf("\nOn aws, %d of %d questions had the right page among the hits. The answer was in its first %d bytes "+
		"for %d, in its two best passages for %d, and in what broca_recall showed of it for %d. "+
		"That tool's results had %d tokens on average.\n",
		found, len(queries), headBytes, inHead, inPassages, inTool, tokens/len(queries))
}

// askTool returns the hits as broca_recall shows them, and the tokens of its whole result.
func (e engines) askTool(query string) ([]boucle.Hit, int) {
	tools := e.broca.Tools()
	recall := tools[slices.IndexFunc(tools, func(t boucle.Tool) bool { return t.Name == "broca_recall" })]
	result := must(recall.Call(context.Background(), must(json.Marshal(map[string]string{"query": query}))))
	var data struct{ Entries []boucle.Hit }
	check(json.Unmarshal(result.Data, &data))
	return data.Entries, text.Tokens(result.Text)
}

func readDocs(file string) []relevance.Doc { return must(relevance.Read[relevance.Doc](file)) }

func readQueries(file string) []relevance.Query { return must(relevance.Read[relevance.Query](file)) }
