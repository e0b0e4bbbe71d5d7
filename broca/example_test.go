package broca_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

func Example() {
	dir, _ := os.MkdirTemp("", "memory")
	defer os.RemoveAll(dir)
	ctx := context.Background()

	store, err := broca.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	_, err = store.Remember(ctx, boucle.Entry{
		ID:      "deploy-window",
		Content: "Staging is rebuilt at night, so deploy before six.",
		Tags:    []string{"deploy", "staging"},
	})
	if err != nil {
		log.Fatal(err)
	}
	hits, err := store.Recall(ctx, boucle.Query{Text: "when is stagnig rebuilt?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].File, hits[0].Confidence)
	// Output: knowledge/deploy-window.md 0.8
}
