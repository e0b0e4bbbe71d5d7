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

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "notes", "the folder of notes")
	flag.Parse()
	if flag.NArg() < 2 || flag.Arg(0) != "add" && flag.Arg(0) != "find" {
		log.Print("usage: embedbroca [-dir DIR] add|find TEXT")
		os.Exit(2)
	}
	if err := run(context.Background(), *dir, flag.Arg(0), strings.Join(flag.Args()[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir, command, text string) error {
	store, err := broca.Open(dir)
	if err != nil {
		return err
	}
	if command == "add" {
		entry, err := store.Remember(ctx, boucle.Entry{Content: text})
		if err == nil {
			fmt.Println("Stored in", entry.File)
		}
		return err
	}
	hits, err := store.Recall(ctx, boucle.Query{Text: text, Explain: true})
	for _, hit := range hits {
		fmt.Printf("%s\n  %s: %s\n", hit.Content, hit.File, strings.Join(hit.Why, ", "))
	}
	for _, problem := range store.Skipped() {
		log.Print("skipped ", problem)
	}
	return err
}
