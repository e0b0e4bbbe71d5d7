package brocatest_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocatest"
)

func ExampleTestStore() {
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := broca.Open(dir) // or a store of your own
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(brocatest.TestStore(context.Background(), store))
	// Output: <nil>
}

func ExampleTestStoreStrict() {
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := broca.Open(dir) // or a store of your own
	if err != nil {
		log.Fatal(err)
	}

	opts := brocatest.StrictOptions{
		ReadJournal: func(ctx context.Context, store boucle.MemoryStore) ([]string, error) {
			items, err := store.(*broca.Store).JournalItems(ctx)
			if err != nil {
				return nil, err
			}
			var notes []string
			for _, item := range items {
				notes = append(notes, item.Text)
			}
			return notes, nil
		},
		Reopen: func(context.Context) (boucle.MemoryStore, error) { return broca.Open(dir) },
	}
	fmt.Println(brocatest.TestStoreStrict(context.Background(), store, opts))
	// Output: <nil>
}
