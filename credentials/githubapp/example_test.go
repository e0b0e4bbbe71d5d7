package githubapp_test

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials/githubapp"
)

func ExampleNew() {
	// Give this to a gitpush.Pusher. Nothing is asked of GitHub until it is used.
	tokens := githubapp.New(githubapp.Config{
		AppID:          123456,
		PrivateKeyFile: "missing.pem",
		Repository:     "owner/name",
	})
	_, err := tokens.Credential(context.Background())
	fmt.Println("needs a person:", boucle.NeedsPerson(err))
	// Output: needs a person: true
}
