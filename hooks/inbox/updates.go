package inbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/secret"
)

// maxHandled is how many updates' ids are kept, to know one that comes again.
const maxHandled = 200

// commandForm finds the name and the arguments in a text such as "/pause 2h". A path
// such as "/etc/hosts" is no command.
var commandForm = regexp.MustCompile(`(?s)^/(\w+)(?:\s+(.*))?$`)

// buttonCommand finds the command of a button, with its token.
var buttonCommand = regexp.MustCompile(`/(` + approveCommand + `|` + rejectCommand + `|` + chooseCommand + `)_\w+`)

// errNoLongerWaits is the reply to a button whose subject has been settled, or has changed.
var errNoLongerWaits = errors.New("that no longer waits, or has changed since it was shown")

// handleUpdate lets an update take effect, unless it has, and replies to it. Its error is
// the state's, and means that the update has to come again.
//
// An answer or an instruction is stored together with the update's id. Any other effect
// comes first, and does no harm if a crash has it repeated.
func (b *Inbox) handleUpdate(ctx context.Context, it *boucle.Iteration, u Update) error {
	l, err := load(it.State)
	if err != nil {
		return err
	}
	if slices.Contains(l.Handled, u.ID) {
		return nil
	}
	u.Text = tidy(u.Text)
	// The end of an iteration must not cut short the command that has stopped it.
	ctx = context.WithoutCancel(ctx)
	reply, wasCommand := b.runCommand(ctx, it, l, u.Text)

	err = update(it.State, func(l *ledger) error {
		if !wasCommand {
			reply = replyOrRefusal(b.takeWords(it, l, u))
		}
		l.Handled = append(l.Handled[max(0, len(l.Handled)+1-maxHandled):], u.ID)
		return nil
	})
	if err != nil {
		return err
	}
	// A reply that is lost leaves the effect in place, so it is no reason to fetch the update again.
	if _, err := b.post(ctx, Post{Text: reply}); err != nil && it.Logger != nil {
		it.Logger.Warn("a reply in the chat was not delivered", "error", err)
	}
	return nil
}

func replyOrRefusal(reply string, err error) string {
	if err != nil {
		return "Nothing was done: " + err.Error()
	}
	return reply
}

// splitCommand returns the name, in lower case, and the arguments of a command. The name is
// empty if words are none.
func splitCommand(words string) (name, args string) {
	match := commandForm.FindStringSubmatch(words)
	if match == nil {
		return "", ""
	}
	return strings.ToLower(match[1]), match[2]
}

// runCommand runs a command whose effect is outside the ledger, and reports whether words were one.
func (b *Inbox) runCommand(ctx context.Context, it *boucle.Iteration, l *ledger, words string) (string, bool) {
	name, args := splitCommand(words)
	if i := slices.IndexFunc(b.Commands, func(c Command) bool { return c.Name == name }); i >= 0 && name != "" {
		return replyOrRefusal(runAsPerson(ctx, it, b.Commands[i], args)), true
	}
	verb, token, _ := strings.Cut(name, "_")
	switch {
	case verb == approveCommand && token != "":
		return replyOrRefusal(b.approve(it, l, token)), true
	case verb == rejectCommand && token != "":
		return replyOrRefusal(b.reject(it, l, token, args)), true
	case name == "help" || name == "start":
		return b.help(), true
	}
	return "", false
}

// runAsPerson runs a command outside the iteration, which may not make a person's decisions.
func runAsPerson(ctx context.Context, it *boucle.Iteration, command Command, args string) (string, error) {
	standIn := &boucle.Iteration{
		Record:  boucle.Record{Agent: it.Agent},
		Dir:     it.Dir,
		State:   it.State,
		Logger:  it.Logger,
		Wording: it.Wording,
	}
	for _, value := range it.Secrets() {
		standIn.AddSecret(value)
	}
	var reply string
	err := panics.Catch(func() error {
		var err error
		reply, err = command.Run(boucle.NewContext(ctx, standIn), args)
		return err
	})
	for _, value := range standIn.Secrets() {
		it.AddSecret(value) // so that the reply is redacted of them
	}
	return reply, err
}

func (b *Inbox) help() string {
	lines := []string{"Reply to a question to answer it. Any other text is an instruction for the agent's next run."}
	for _, command := range b.Commands {
		lines = append(lines, "/"+command.Name+" "+command.Help)
	}
	return strings.Join(lines, "\n")
}

func (b *Inbox) approve(it *boucle.Iteration, l *ledger, token string) (string, error) {
	action, err := b.shownAction(it, l, token)
	if err != nil {
		return "", err
	}
	if !fitsChat(action) {
		return "", errors.New("it was too long to show here, so it has to be approved in a terminal")
	}
	if err := b.Approvals.Approve(it, action); err != nil {
		return "", err
	}
	return fmt.Sprintf("Approved the %s (%s). It goes out with the next run.", action.Kind, action.ID), nil
}

func (b *Inbox) reject(it *boucle.Iteration, l *ledger, token, reason string) (string, error) {
	action, err := b.shownAction(it, l, token)
	if err != nil {
		return "", err
	}
	if err := b.Approvals.Reject(it, action, reason); err != nil {
		return "", err
	}
	return fmt.Sprintf("Rejected the %s (%s).", action.Kind, action.ID), nil
}

// shownAction returns the action of a button, if that is still just as it was posted.
func (b *Inbox) shownAction(it *boucle.Iteration, l *ledger, token string) (outbox.Action, error) {
	actions, err := b.waitingActions(it)
	if err != nil {
		return outbox.Action{}, err
	}
	for _, action := range actions {
		wasShown := func(p posted) bool {
			return p.Token == token && p.Item == action.ID && p.Version == versionOf(action)
		}
		if slices.ContainsFunc(l.Posts, wasShown) {
			return action, nil
		}
	}
	return outbox.Action{}, errNoLongerWaits
}

// takeWords stores an answer or an instruction, and returns the reply.
func (b *Inbox) takeWords(it *boucle.Iteration, l *ledger, u Update) (string, error) {
	if u.Text == "" {
		return "", errors.New("only new text that you type is read, and no edit, forwarded message, picture or voice")
	}
	name, _ := splitCommand(u.Text)
	if choice, isChoice := strings.CutPrefix(name, chooseCommand+"_"); isChoice {
		return l.choose(it, choice)
	}
	isRepliedTo := func(p posted) bool { return slices.Contains(p.Messages, u.ReplyTo) }
	if question, found := l.postedQuestion(isRepliedTo); found {
		return l.answerFromChat(it, question, u.Text)
	}
	// A post may arrive although its id never came back, so the heading that is replied to counts too.
	if heading := questionHeading.FindStringSubmatch(u.Quoted); heading != nil && l.indexOfQuestion(heading[1]) >= 0 {
		return l.answerFromChat(it, l.Questions[l.indexOfQuestion(heading[1])], u.Text)
	}
	if name != "" {
		return "", fmt.Errorf("there is no command /%s.\n\n%s", name, b.help())
	}

	// A model that knew a button's command could put it under other words.
	about := buttonCommand.ReplaceAllString(secret.Redact(tidy(u.Quoted), it.Secrets()), "/$1")
	if _, err := l.addMessage(it, Message{Text: u.Text, About: about}); err != nil {
		return "", err
	}
	if slices.ContainsFunc(l.Posts, func(p posted) bool { return p.Version != "" && isRepliedTo(p) }) {
		return "Told the agent. A reply neither approves nor rejects: use the buttons for that.", nil
	}
	return "Told the agent. It reads that in its next iteration.", nil
}

// choose answers a question with one of its choices, which is given as TOKEN_NUMBER.
func (l *ledger) choose(it *boucle.Iteration, choice string) (string, error) {
	token, digits, _ := strings.Cut(choice, "_")
	question, found := l.postedQuestion(func(p posted) bool { return p.Token == token })
	number, err := strconv.Atoi(digits)
	if !found || err != nil || number < 1 || number > len(question.Choices) {
		return "", errNoLongerWaits
	}
	return l.answerFromChat(it, question, question.Choices[number-1])
}

// postedQuestion returns the open question whose post matches, and whether there is one.
func (l *ledger) postedQuestion(matches func(posted) bool) (Question, bool) {
	for _, p := range l.Posts {
		if i := l.indexOfQuestion(p.Item); i >= 0 && matches(p) {
			return l.Questions[i], true
		}
	}
	return Question{}, false
}

func (l *ledger) answerFromChat(it *boucle.Iteration, question Question, words string) (string, error) {
	if _, err := l.answer(it, question, words); err != nil {
		return "", err
	}
	return "Answered " + question.ID + ". The agent reads that in its next iteration.", nil
}
