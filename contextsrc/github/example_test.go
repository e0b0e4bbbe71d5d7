package github_test

import (
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/tasks"
)

// This puts a source in all its places in a loop of one's own. For an agent
// folder, the table [github] or agent.Agent.AddGitHub does that.
func ExampleSource() {
	const url = "https://github.com/you/app.git"
	token := credentials.Cache(credentials.Command{Args: []string{"gh", "auth", "token"}})
	source := &github.Source{
		Repository: url,
		Credential: token,
		Operators:  []string{"you"},
		Repo:       "app",
		Inbox:      &inbox.Inbox{},
		Outbox:     &outbox.Outbox{},
	}
	source.Outbox.Kinds = source.Kinds()
	queue := &tasks.Queue{
		Inbox:   source.Inbox,
		Sources: []tasks.Source{source},
		Repos:   []tasks.Repo{{Name: "app", URL: url, Credential: token, Verify: []string{"go test ./..."}}},
	}
	config := loop.Config{
		Hooks: []boucle.Hook{source.Inbox, queue, source, source.Outbox},
		Sources: []boucle.ContextSource{
			source.Inbox,
			contextsrc.Screen{Source: queue},
			contextsrc.Screen{Source: source},
			contextsrc.Screen{Source: source.Outbox},
		},
		Pushers: queue.Pushers(),
	}
	// With a Dir, a Runner and the guards, that is ready for loop.New.

	for _, kind := range source.Outbox.Kinds {
		fmt.Println(kind.Name)
	}
	fmt.Println(config.Pushers)
	// Output:
	// github_comment
	// github_reply
	// github_create
	// [app]
}
