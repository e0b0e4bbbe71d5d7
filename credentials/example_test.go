package credentials_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
)

func ExampleCache() {
	minted := 0
	mint := func(context.Context) (boucle.Credential, error) {
		minted++
		return boucle.NewCredential("token", time.Now().Add(time.Hour)), nil
	}
	tokens := credentials.Cache(boucle.CredentialFunc(mint))
	for range 2 {
		token, err := tokens.Credential(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(token, "minted:", minted)
	}
	// Output:
	// [redacted] minted: 1
	// [redacted] minted: 1
}
