package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

// This file holds what the program does as a child of itself.

// statAll looks at every file in dir, and reads none.
func statAll(dir string) {
	for _, file := range must(os.ReadDir(dir)) {
		must(file.Info())
	}
}

// holdOpen indexes a store from nothing, searches and writes in turn, and
// prints the most memory that this took.
func holdOpen(dir string) {
	const rounds = 10
	store := must(broca.Open(dir))
	for range rounds {
		must(store.Recall(context.Background(), boucle.Query{Text: "boundary layer flow"}))
		rememberOne(store)
	}
	fmt.Print(peakMemory())
}

// peakMemory returns this process's peak in megabytes, or "" on a system that does not say.
func peakMemory() string {
	// Unlike getrusage, this file does not count the parent's memory.
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return ""
	}
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		return ""
	}
	var kilobytes int
	must(fmt.Sscan(rest, &kilobytes))
	return fmt.Sprintf("%d MB", kilobytes/1000)
}
