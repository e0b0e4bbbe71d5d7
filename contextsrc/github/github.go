package github

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/loop/tasks"
)

// DefaultLabel makes an issue a task, unless [Source.Label] names another.
const DefaultLabel = "boucle"

// partName is the source's name in the prompt, in its problems and among the tasks.
const partName = "github"

// A Source is one repository on GitHub, as a place to work.
//
// List a pointer to it among the queue's sources, as a screened [boucle.ContextSource], and as a
// [boucle.Hook] between the queue and the outbox. Give that outbox its [Source.Kinds].
type Source struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Repository is "owner/name" or a clone URL, and is required.
	Repository string
	// APIURL is for GitHub Enterprise. The default follows from Repository.
	APIURL string
	// Credential is required. For a GitHub App, see [Permissions].
	Credential boucle.CredentialProvider
	// Operators are the logins of those whose labels and words count. A bot's ends in "[bot]".
	Operators []string
	// Label defaults to [DefaultLabel].
	Label string

	// Repo is the repository's name in the agent: that of a [tasks.Repo], or of a work tree.
	Repo string
	// OwnPullRequest also follows the pull request that a gitpush.Pusher keeps open from boucle/AGENT.
	OwnPullRequest bool

	// Inbox has the questions, and Outbox sends the answers. Both are required, and have to be the loop's.
	Inbox  *inbox.Inbox
	Outbox *outbox.Outbox
}

var (
	_ tasks.Follower       = (*Source)(nil)
	_ boucle.ContextSource = (*Source)(nil)
	_ boucle.Hook          = (*Source)(nil)
	_ boucle.Checker       = (*Source)(nil)
)

// Permissions returns what a GitHub App needs beside those for pushing and for pull
// requests. They are meant for githubapp.Config.Optional.
func Permissions() []string {
	return []string{"issues", "checks:read", "statuses:read", "actions:read"}
}

// Name returns "github".
func (*Source) Name() string { return partName }

func (s *Source) label() string { return cmp.Or(s.Label, DefaultLabel) }

func (s *Source) isOperator(login string) bool {
	isThat := func(name string) bool { return strings.EqualFold(name, login) }
	return login != "" && slices.ContainsFunc(s.Operators, isThat)
}

// A session is one call of a [Source].
type session struct {
	*Source
	client api.Client
	it     *boucle.Iteration
	// login returns the account of the token, or "" for a GitHub App. Few calls have to ask.
	login func() (string, error)
}

// open returns a context that carries the iteration, through which the client finds its cache.
func (s *Source) open(ctx context.Context, it *boucle.Iteration) (context.Context, session, error) {
	if s.Credential == nil || s.Inbox == nil || s.Outbox == nil {
		return ctx, session{}, errors.New("github: a Source needs a Credential, an Inbox and an Outbox")
	}
	client, err := api.NewClient(s.Repository, s.APIURL, s.Credential)
	if err != nil {
		return ctx, session{}, err
	}
	ctx = boucle.NewContext(ctx, it)
	login := sync.OnceValues(func() (string, error) { return client.Login(ctx) })
	return ctx, session{Source: s, client: client, it: it, login: login}, nil
}

// report makes a problem of err, unless that is nil.
func report(it *boucle.Iteration, err error) { parts.Report(it, partName, err) }
