package linear_test

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials"
)

func ExampleSource() {
	// In a loop, list the source in Config.Sources. It also works alone.
	source := linear.Source{
		Credential: credentials.Env("MY_LINEAR_KEY"),
		Operators:  []string{"ada@example.com"},
	}
	issues, err := source.Issues(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	for _, issue := range issues {
		fmt.Println(issue.ID, issue.Title)
	}
	// Output: not authorised: the environment variable MY_LINEAR_KEY is empty: set it where the agent runs
}
