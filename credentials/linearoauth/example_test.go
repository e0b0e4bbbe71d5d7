package linearoauth_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/linearoauth"
)

func ExampleProvider() {
	dir, err := os.MkdirTemp("", "tokens")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// Give this to a linear.Source and an outbox.Linear.
	tokens := linearoauth.Provider{
		ClientID:     "your-client-id",
		ClientSecret: credentials.Env("MY_LINEAR_SECRET"),
		StateDir:     dir,
	}
	_, err = tokens.Credential(context.Background())
	fmt.Println(err)
	// Output: not authorised: the environment variable MY_LINEAR_SECRET is empty: set it where the agent runs
}
