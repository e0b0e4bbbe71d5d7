package broca_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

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

// taggedOnly is a Store that refuses entries without tags.
type taggedOnly struct{ *broca.Store }

func (s taggedOnly) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	if len(e.Tags) == 0 {
		return boucle.Entry{}, errors.New("give the entry at least one tag")
	}
	return s.Store.Remember(ctx, e)
}

// The tools broca_remember, broca_recall and broca_journal call the methods of a
// type that embeds a Store. The other tools, such as broca_list and
// broca_consolidate, use the Store directly.
func ExampleStore_embedding() {
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := broca.Open(dir)
	if err != nil {
		log.Fatal(err)
	}

	// A loop gets its tools in this way from its Config.Memory.
	tools := map[string]boucle.Tool{}
	for _, tool := range boucle.MemoryTools(taggedOnly{store}) {
		tools[tool.Name] = tool
	}

	args := json.RawMessage(`{"content":"Deploy before six."}`)
	_, err = tools["broca_remember"].Call(context.Background(), args)
	fmt.Println(err)
	// Output: give the entry at least one tag
}
