// Command bench compares Broca's recall with bleve's, for quality and speed.
// Run it from its own folder:
//
//	go run . -data DIR
//
// DIR holds the labelled sets that docs/benchmarks.md describes.
package main

import (
	"flag"
	"log"
	"os"
)

func main() {
	data := flag.String("data", "", "the folder that holds aws/, til/, cranfield/ and locomo/")
	only := flag.String("only", "", `measure only "quality" or "speed"`)
	embedURL := flag.String("embed-url", "", "an embedding server, to measure recall by meaning too")
	largest := flag.Int("entries", 100_000, "the size of the largest store")
	// The program gives these two flags to children, whose time or memory it measures.
	stat := flag.String("stat", "", "only stat every file in this folder (the baseline)")
	hold := flag.String("hold", "", "only search this store, and print the peak memory")
	flag.Parse()

	switch {
	case *stat != "":
		statAll(*stat)
	case *hold != "":
		holdOpen(*hold)
	case *data == "":
		flag.Usage()
		os.Exit(2)
	default:
		scratch := must(os.MkdirTemp("", "broca-bench"))
		defer os.RemoveAll(scratch)
		if *only != "speed" {
			printQuality(*data, scratch, *embedURL)
		}
		if *only != "quality" {
			printSpeed(*data, scratch, *largest)
		}
	}
}

// check ends the program at any error, after which no figure could be trusted.
// It panics, so that the scratch folder is still removed.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// must is check for a function that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}
