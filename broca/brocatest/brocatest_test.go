package brocatest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocatest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func ExampleTestStore() {
	dir, _ := os.MkdirTemp("", "memory")
	defer os.RemoveAll(dir)
	store, err := broca.Open(dir) // or a store of your own
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(brocatest.TestStore(context.Background(), store))
	// Output: <nil>
}

type unfiltered struct{ *broca.Store }

func (u unfiltered) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	return u.Store.Recall(ctx, boucle.Query{Text: q.Text})
}

func TestCatchesAFaultyStore(t *testing.T) {
	s, err := broca.Open(t.TempDir())
	testenv.Must(t, err)
	testenv.Fails(t, brocatest.TestStore(t.Context(), unfiltered{s}), "limit of 1", "a type", "two tags", "Since", "Before")
}
