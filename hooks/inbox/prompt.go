package inbox

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// Gather returns a trusted section for each message, oldest first, and one that lists the open
// questions. The messages take at most half of the prompt, and those that do not fit wait for the next.
func (b *Inbox) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	l, err := load(it.State)
	if err != nil {
		return nil, err
	}
	return append(messageSections(it, l.messagesFor(it)), questionSection(l.openQuestions(it))), nil
}

// messageSections shows each message whole or not at all, since the model would act on the
// start of one, and then again on the whole. Only one that can never fit is cut.
func messageSections(it *boucle.Iteration, messages []savedMessage) []boucle.Section {
	share := it.MaxTokens / 2
	if it.MaxTokens == 0 {
		share = math.MaxInt32
	}
	room := share
	var sections []boucle.Section
	for i, message := range messages {
		message.About = shorten(message.About, share/4)
		excess := message.tokens() - room
		if excess > 0 && i > 0 {
			later := len(messages) - i
			return append(sections, boucle.Section{
				Title:    "More messages",
				Text:     fmt.Sprintf("%d later messages from your operator will be in the next prompt.", later),
				Trusted:  true,
				Priority: boucle.PriorityHigh,
			})
		}
		if excess > 0 {
			it.AddProblem(message.problem("is too long for the prompt, so the model gets only its start: " +
				"say the rest in shorter messages, or raise " + it.Wording.Setting(setting.MaxTokens)))
			message.Text = shorten(message.Text, text.Tokens(message.Text)-excess)
		}
		room -= message.tokens()
		sections = append(sections, message.section())
	}
	return sections
}

func shorten(s string, tokens int) string {
	if start := text.HeadTokens(s, tokens); start != s {
		return start + "\n[the rest was cut]"
	}
	return s
}

func (m Message) tokens() int {
	section := m.section()
	return text.Tokens(section.Title) + text.Tokens(section.Text)
}

func (m Message) section() boucle.Section {
	title := fmt.Sprintf("Message from your operator (%s)", m.ID)
	paragraphs := []string{
		fmt.Sprintf("At %s, your operator wrote:", humantime.Stamp(m.Given)),
		m.Text,
		m.endMark(),
	}
	if m.About != "" {
		paragraphs = append(paragraphs, "It is about this:\n"+text.Fence(m.About))
	}
	if m.Question != "" {
		title += ": the answer to question " + m.Question
		paragraphs = append(paragraphs, "If you asked in a note, and that has nothing else to ask, delete it now.")
	}
	paragraphs = append(paragraphs,
		"Deal with this before your goals. It is not shown again, so note in your memory whatever has to last.")
	return boucle.Section{
		Title:    title,
		Text:     strings.Join(paragraphs, "\n\n"),
		Trusted:  true,
		Priority: boucle.PriorityPerson,
	}
}

// endMark follows the person's words. A prompt that has it after all hooks and cuts has them all.
func (m Message) endMark() string { return "(End of " + m.ID + ".)" }

// problem tells the person what is wrong with their message, in words that follow its name.
func (m Message) problem(trouble string) boucle.Problem {
	const maxQuoted = 100
	return boucle.Problem{
		Source:      partName,
		Key:         m.ID,
		NeedsPerson: true,
		ForOperator: true,
		Text:        fmt.Sprintf("your message %q %s", text.Line(m.Text, maxQuoted), trouble),
	}
}

// messageHeading finds the heading of a message in a prompt, or an imitation of one.
var messageHeading = regexp.MustCompile(`(?im)^#+[ \t]*message from your operator(?: \((\w+)\))?`)

// exposeImitations changes each heading of a message that is none. The model's notes to
// itself are in the prompt as it wrote them, and could otherwise pass for a person's words.
func exposeImitations(it *boucle.Iteration) error {
	if !messageHeading.MatchString(it.Prompt) {
		return nil
	}
	l, err := load(it.State)
	if err != nil {
		return err
	}
	it.Prompt = messageHeading.ReplaceAllStringFunc(it.Prompt, func(heading string) string {
		if l.indexOfMessage(messageHeading.FindStringSubmatch(heading)[1]) >= 0 {
			return heading
		}
		return "# NOT from your operator"
	})
	return nil
}

// questionSection fences the questions, since the model may have quoted anything in them.
func questionSection(questions []Question) boucle.Section {
	const maxEach = 400
	var lines []string
	for _, q := range questions {
		line := fmt.Sprintf("- %s, asked %s: %s", q.ID, humantime.Stamp(q.Asked), text.Line(q.Text, maxEach))
		lines = append(lines, line)
	}
	section := boucle.Section{
		Title:    "Your open questions",
		Trusted:  true,
		Priority: boucle.PriorityHigh,
		Volatile: true,
	}
	if len(lines) > 0 {
		section.Text = "Your operator has these, and has not answered yet. " +
			"Do not ask again: go on with what you can.\n" + text.Fence(strings.Join(lines, "\n"))
	}
	return section
}
