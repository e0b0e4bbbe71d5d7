package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/parts"
)

// A Chat is a two-way channel to the agent's operators. It only carries messages: what
// they mean, and that each takes effect once, is the [Inbox]'s job.
//
// Post may be called during Receive, and from several goroutines. An error wraps
// [boucle.ErrAuth], or is a [boucle.Failure] that needs a person, if waiting will not help.
type Chat interface {
	// Post sends p as plain text, in several messages if need be, and returns their ids.
	Post(ctx context.Context, p Post) (ids []string, err error)
	// Receive calls handle with each new update, oldest first, and returns its first error.
	// If there is none, it waits up to the given time for one.
	//
	// It passes on only what an operator has written in the agent's chat, since all of that
	// is trusted. It has to pass an update on again until handle has returned nil for it, also
	// after a crash. It may do so after that too, as long as it is among the last 200.
	Receive(ctx context.Context, wait time.Duration, handle func(Update) error) error
}

// A Post is a message for the operators.
type Post struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Text may hold anything that a model wrote. None of it is markup.
	Text string
	// Buttons go under it. A chat that has none lists their commands instead.
	Buttons []Button
}

// A Button is a command that a person can give with one tap.
type Button struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Label is one line.
	Label string
	// Command is what a press counts as having typed: a slash, and then up to 32 letters,
	// digits and underscores.
	Command string
}

// An Update is something that an operator has done in the chat.
type Update struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is the same each time that this update is received, and no other has it.
	ID string
	// Text is what they typed, or the Command of the button that they pressed. It is empty
	// for anything else, such as a photo or a message that they only forwarded.
	Text string
	// ReplyTo is the id of the message that they replied to, or "".
	ReplyTo string
	// Quoted is the text of that message if the agent has posted it, and otherwise empty.
	Quoted string
}

// A Command is something that an operator can have done by typing a slash and its name.
type Command struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is in lower case, without the slash.
	Name string
	// Help says in a few words what it does.
	Help string
	// Run is given what follows the name, and returns the reply. It may be called during
	// an iteration, and again if the process is killed before it counts as done, so a repeat
	// has to be harmless. Its context carries a stand-in for an iteration, with no ID.
	Run func(ctx context.Context, args string) (reply string, err error)
}

// Approvals are actions that wait for a person. An [outbox.Outbox] has these methods.
type Approvals interface {
	// List returns the actions. Those that wait for a person are posted.
	List(it *boucle.Iteration) ([]outbox.Action, error)
	// Approve lets a go out, provided that it is still as List returned it.
	Approve(it *boucle.Iteration, a outbox.Action) error
	// Reject ends a. The reason may be empty.
	Reject(it *boucle.Iteration, a outbox.Action, reason string) error
}

// Channel returns an alert channel that posts to b.Chat, which has to be set by the time of
// an alert. It leaves out the alerts about questions and approvals that b posts there itself.
func (b *Inbox) Channel() alert.Channel { return channel{inbox: b} }

type channel struct{ inbox *Inbox }

var _ alert.SeparateChannel = channel{}

func (channel) SendsSeparately() {}

func (c channel) String() string { return parts.Name(c.inbox.Chat, "chat") }

func (c channel) Send(ctx context.Context, m alert.Message) error {
	if isPosted(boucle.FromContext(ctx), m.Item) {
		return nil
	}
	_, err := c.inbox.post(ctx, Post{Text: m.String()})
	return err
}

// isPosted reports whether an item is in the chat, or will be tried until it is. The
// iteration may be nil.
func isPosted(it *boucle.Iteration, item string) bool {
	if it == nil || it.State == nil || item == "" {
		return false
	}
	l, err := load(it.State)
	if err != nil {
		return false
	}
	return l.indexOfQuestion(item) >= 0 || slices.ContainsFunc(l.Posts, func(p posted) bool { return p.Item == item })
}
