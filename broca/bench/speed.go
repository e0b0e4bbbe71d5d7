package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/internal/relevance"
)

const (
	queriesPerDataset = 100
	processRuns       = 15
	rememberRuns      = 101
)

// printSpeed prints a table of times for a store of the largest size, and for two smaller ones.
func printSpeed(data, scratch string, largest int) {
	generator := newDocGenerator(data)
	bench := speedBench{
		scratch: scratch,
		self:    must(os.Executable()),
		boucle:  buildBoucle(scratch),
		queries: slices.Concat(
			readQueries(data + "/cranfield/queries.jsonl")[:queriesPerDataset],
			readQueries(data + "/locomo/conv-26/queries.jsonl")[:queriesPerDataset]),
	}
	fmt.Println()
	fmt.Println("| Entries | First index | One-shot recall | Bare stat | Ratio " +
		"| Open store | bleve | Asked again, against bleve | After a Remember | Peak memory | Remember |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|---|")
	for _, size := range []int{largest / 10, largest * 3 / 10, largest} {
		bench.measure(generator.docs(size)).print()
	}
}

// buildBoucle builds the command in dir, and returns its path.
func buildBoucle(dir string) string {
	binary := dir + "/boucle"
	build := exec.Command("go", "build", "-o", binary, "./cmd/boucle")
	build.Dir = "../.."
	must(build.Output())
	return binary
}

// A docGenerator makes up documents, the same ones in every run. Its words are
// drawn from the labelled sets, and so have natural frequencies.
type docGenerator struct {
	words  []string
	random *rand.Rand
}

func newDocGenerator(data string) docGenerator {
	files := must(filepath.Glob(data + "/locomo/*/corpus.jsonl"))
	files = append(files, data+"/cranfield/corpus.jsonl")
	var words []string
	for _, file := range files {
		for _, doc := range readDocs(file) {
			words = append(words, strings.Fields(doc.Text)...)
		}
	}
	return docGenerator{words: words, random: rand.New(rand.NewPCG(1, 2))}
}

func (g docGenerator) docs(count int) []relevance.Doc {
	const (
		titleWords = 5
		textWords  = 80
		// At this interval every entry lends score to its neighbours, which costs the most.
		interval = 10 * time.Minute
	)
	start := time.Unix(1.7e9, 0).UTC()
	docs := make([]relevance.Doc, count)
	for i := range docs {
		docs[i] = relevance.Doc{
			ID:      fmt.Sprintf("entry-%06d", i),
			Title:   g.text(titleWords),
			Text:    g.text(textWords),
			Created: start.Add(time.Duration(i) * interval),
		}
	}
	return docs
}

func (g docGenerator) text(words int) string {
	var b strings.Builder
	for range words {
		b.WriteString(g.words[g.random.IntN(len(g.words))] + " ")
	}
	return b.String()
}

// A speedBench is what the measurements of every size share.
type speedBench struct {
	scratch string
	self    string // this program
	boucle  string // the command
	queries []relevance.Query
}

// A speedRow holds the figures for one size of store.
type speedRow struct {
	entries    int
	firstIndex time.Duration // a process that starts with no cache
	oneShot    time.Duration // a process that recalls once
	bareStat   time.Duration // the least that it takes to notice every edit
	openStore  time.Duration // a recall in a store that is already open
	bleve      time.Duration // the same in bleve
	// askedAgain is how many times as long as bleve Broca takes when both have had the queries before.
	askedAgain float64
	// afterRemember is how many times as long a recall takes just after a Remember.
	afterRemember float64
	peakMemory    string
	remember      time.Duration
}

func (b speedBench) measure(docs []relevance.Doc) speedRow {
	e := loadEngines(b.scratch, docs)
	defer e.close()
	check(os.WriteFile(e.dir+"/boucle.toml", nil, 0o644)) // the command looks for an agent folder
	row := speedRow{entries: len(docs)}

	start := time.Now()
	row.peakMemory = run(b.self, "-hold", e.broca.Dir())
	row.firstIndex = time.Since(start)

	row.oneShot, row.bareStat = medianOfEach(processRuns,
		func(i int) { run(b.boucle, "--root", e.dir, "memory", "recall", b.queries[i].Text) },
		func(int) { run(b.self, "-stat", e.broca.Dir()+"/knowledge") })
	// This program, with bleve in it, is slow to start. A folder that is nearly empty shows how slow.
	row.bareStat -= median(processRuns, func(int) { run(b.self, "-stat", b.scratch) })

	// Bleve loads the text of its hits, since Broca does.
	askBroca := func(i int) { e.askBroca(b.queries[i].Text) }
	askBleve := func(i int) { e.askBleve(b.queries[i].Text, noTypos, textField) }
	row.openStore, row.bleve = medianOfEach(len(b.queries), askBroca, askBleve)
	brocaAgain, bleveAgain := medianOfEach(len(b.queries), askBroca, askBleve)
	row.askedAgain = float64(brocaAgain) / float64(bleveAgain)

	var first, second []time.Duration
	for i := range b.queries {
		rememberOne(e.broca)
		first = append(first, timeCall(askBroca, i))
		second = append(second, timeCall(askBroca, len(b.queries)-1-i))
	}
	row.afterRemember = float64(middle(first)) / float64(middle(second))

	row.remember = median(rememberRuns, func(int) { rememberOne(e.broca) })
	return row
}

func (r speedRow) print() {
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	ratio := ms(r.oneShot) / ms(r.bareStat)
	fmt.Printf("| %d | %.1f s | %.0f ms | %.0f ms | %.2f | %.2f ms | %.2f ms | %.2f | %.2f times | %s | %.1f ms |\n",
		r.entries, r.firstIndex.Seconds(), ms(r.oneShot), ms(r.bareStat), ratio,
		ms(r.openStore), ms(r.bleve), r.askedAgain, r.afterRemember, r.peakMemory, ms(r.remember))
}

// run runs a program to its end, and returns its output.
func run(program string, args ...string) string {
	return string(must(exec.Command(program, args...).Output()))
}

func rememberOne(store *broca.Store) {
	must(store.Remember(context.Background(), boucle.Entry{Content: "One more entry."}))
}

// median calls fn with each i below runs, and returns the median time of a call.
func median(runs int, fn func(i int)) time.Duration {
	var times []time.Duration
	for i := range runs {
		times = append(times, timeCall(fn, i))
	}
	return middle(times)
}

// medianOfEach is median for two functions. They take turns, so that a change
// in the machine's load affects both alike.
func medianOfEach(runs int, first, second func(i int)) (time.Duration, time.Duration) {
	var firstTimes, secondTimes []time.Duration
	for i := range runs {
		firstTimes = append(firstTimes, timeCall(first, i))
		secondTimes = append(secondTimes, timeCall(second, i))
	}
	return middle(firstTimes), middle(secondTimes)
}

func timeCall(fn func(i int), i int) time.Duration {
	start := time.Now()
	fn(i)
	return time.Since(start)
}

func middle(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
