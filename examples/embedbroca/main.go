// Command embedbroca is a note-taking tool with Broca inside: no agent, no
// configuration and no git.
//
//	embedbroca add "Staging is rebuilt at night, so deploy before six."
//	embedbroca find "when to deploy"
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

var commands = map[string]func(ctx context.Context, store *broca.Store, text string) error{
	"add":  add,
	"find": find,
}

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "notes", "the folder of notes")
	flag.Parse()
	command, known := commands[flag.Arg(0)]
	if !known || flag.NArg() < 2 {
		log.Print("usage: embedbroca [-dir DIR] add|find TEXT")
		os.Exit(2)
	}
	text := strings.Join(flag.Args()[1:], " ")

	store, err := broca.Open(*dir)
	if err != nil {
		log.Fatal(err)
	}
	if err := command(context.Background(), store, text); err != nil {
		log.Fatal(err)
	}
}

func add(ctx context.Context, store *broca.Store, text string) error {
	entry, err := store.Remember(ctx, boucle.Entry{Content: text})
	if err != nil {
		return err
	}
	fmt.Println("Stored in", entry.File)
	return nil
}

func find(ctx context.Context, store *broca.Store, text string) error {
	hits, err := store.Recall(ctx, boucle.Query{Text: text, Explain: true})
	if err != nil {
		return err
	}
	for _, hit := range hits {
		fmt.Printf("%s\n  %s: %s\n", hit.Content, hit.File, strings.Join(hit.Why, ", "))
	}
	// A file that cannot be read does not fail the search, so say which were left out.
	for _, problem := range store.Skipped() {
		log.Print("skipped ", problem)
	}
	return nil
}
