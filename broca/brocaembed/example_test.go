package brocaembed_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocaembed"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	server := httptest.NewServer(http.HandlerFunc(toyModel)) // yours may be http://localhost:11434/v1
	defer server.Close()

	embedder, err := brocaembed.New(brocaembed.Options{URL: server.URL, Model: "toy"})
	if err != nil {
		log.Fatal(err)
	}
	store, err := broca.OpenWith(dir, broca.Options{Embedder: embedder})
	if err != nil {
		log.Fatal(err)
	}
	for _, text := range []string{"The car is due for new tyres.", "The rent is due on Friday."} {
		if _, err := store.Remember(ctx, boucle.Entry{Content: text}); err != nil {
			log.Fatal(err)
		}
	}
	if _, err := store.Embed(ctx, broca.EmbedOptions{}); err != nil {
		log.Fatal(err)
	}

	hits, err := store.Recall(ctx, boucle.Query{Text: "vehicle"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].Content)
	// Output: The car is due for new tyres.
}

// toyModel knows only whether a text is about cars.
func toyModel(w http.ResponseWriter, r *http.Request) {
	type item struct {
		Embedding []float32 `json:"embedding"`
	}
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		log.Fatal(err)
	}
	var data []item
	for _, text := range request.Input {
		vector := []float32{0, 1}
		if strings.Contains(text, "car") || strings.Contains(text, "vehicle") {
			vector = []float32{1, 0}
		}
		data = append(data, item{Embedding: vector})
	}
	if err := json.NewEncoder(w).Encode(map[string][]item{"data": data}); err != nil {
		log.Fatal(err)
	}
}
