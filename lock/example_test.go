package lock_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle/lock"
)

func ExampleTry() {
	dir, err := os.MkdirTemp("", "locked")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	first, err := lock.Try(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer first.Release()

	_, err = lock.Try(dir)
	fmt.Println(errors.Is(err, lock.ErrHeld))
	// Output: true
}
