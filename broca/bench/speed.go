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

// medians runs the functions in turn n times, and returns each one's median in ms.
func medians(n int, fs ...func(i int)) []float64 {
	times := make([][]float64, len(fs))
	for i := range n {
		for j, f := range fs {
			start := time.Now()
			f(i)
			times[j] = append(times[j], time.Since(start).Seconds()*1000)
		}
	}
	var all []float64
	for _, t := range times {
		slices.Sort(t)
		all = append(all, t[n/2])
	}
	return all
}

func speed(data, scratch string, largest int) {
	// Words are drawn from the labelled sets, and so have natural frequencies.
	var words []string
	for _, file := range append(must(filepath.Glob(data+"/locomo/*/corpus.jsonl")), data+"/cranfield/corpus.jsonl") {
		for _, d := range must(relevance.Read[relevance.Doc](file)) {
			words = append(words, strings.Fields(d.Text)...)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) (s string) {
		for range n {
			s += words[random.IntN(len(words))] + " "
		}
		return s
	}
	queries := slices.Concat(must(relevance.Read[relevance.Query](data + "/cranfield/queries.jsonl"))[:100], must(relevance.Read[relevance.Query](data + "/locomo/conv-26/queries.jsonl"))[:100])
	binary, self := scratch+"/boucle", must(os.Executable())
	build := exec.Command("go", "build", "-o", binary, "./cmd/boucle")
	build.Dir = "../.."
	must(build.Output())

	fmt.Println("\n| Entries | First index | One-shot recall | Bare stat | Ratio | Open store | bleve | Peak memory | Remember |\n|---|---|---|---|---|---|---|---|---|")
	for _, n := range []int{largest / 10, largest} {
		docs := make([]relevance.Doc, n)
		for i := range docs { // ten minutes apart, so that all lend to their neighbours
			docs[i] = relevance.Doc{ID: fmt.Sprintf("entry-%06d", i), Title: draw(5), Text: draw(80), Created: time.Unix(1.7e9+600*int64(i), 0).UTC()}
		}
		e := load(scratch, docs)
		dir := e.store.Dir()
		check(os.WriteFile(dir+"/../boucle.toml", nil, 0o644))
		var peak []byte
		first := medians(1, func(int) { peak = must(exec.Command(self, "-hold", dir).Output()) })
		once := medians(15,
			func(i int) {
				must(exec.Command(binary, "--root", dir+"/..", "memory", "recall", queries[i].Text).Output())
			},
			func(int) { must(exec.Command(self, "-stat", dir+"/knowledge").Output()) })
		start := medians(15, func(int) { must(exec.Command(self, "-stat", scratch).Output()) })
		bare := once[1] - start[0] // this program, with bleve in it, is slow to start
		open := medians(len(queries), func(i int) { e.askBroca(queries[i].Text) }, func(i int) { e.askBleve(queries[i].Text, 0, "text") })
		write := medians(101, func(int) { must(e.store.Remember(context.Background(), boucle.Entry{Content: "One more entry."})) })
		fmt.Printf("| %d | %.1f s | %.0f ms | %.0f ms | %.2f | %.2f ms | %.2f ms | %s | %.1f ms |\n",
			n, first[0]/1000, once[0], bare, once[0]/bare, open[0], open[1], peak, write[0])
		e.close()
	}
}

// holdOpen indexes a store from nothing, then writes and searches in turn.
func holdOpen(dir string) {
	store, ctx := must(broca.Open(dir)), context.Background()
	for range 10 {
		must(store.Recall(ctx, boucle.Query{Text: "boundary layer flow"}))
		must(store.Remember(ctx, boucle.Entry{Content: "One more entry."}))
	}
	// Unlike getrusage, this does not count the parent's memory.
	status, _ := os.ReadFile("/proc/self/status")
	var kb int
	if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
		must(fmt.Sscan(rest, &kb))
		fmt.Printf("%d MB", kb/1000)
	}
}
