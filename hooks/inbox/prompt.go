package inbox

import (
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// maxShownBytes bounds the messages in one prompt. The oldest is always shown.
const maxShownBytes = 64 << 10

// Gather returns a trusted section for each message, oldest first, and one that lists the open questions.
func (b *Inbox) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	l, err := load(it.State)
	if err != nil {
		return nil, err
	}
	return append(messageSections(l.Messages), questionSection(l.openQuestions(it))), nil
}

func messageSections(messages []savedMessage) []boucle.Section {
	var sections []boucle.Section
	shownBytes := 0
	for i, message := range messages {
		section := message.section()
		shownBytes += len(section.Text)
		if i > 0 && shownBytes > maxShownBytes {
			return append(sections, boucle.Section{
				Title:    "More messages",
				Text:     fmt.Sprintf("%d later messages from your operator will be in the next prompt.", len(messages)-i),
				Trusted:  true,
				Priority: boucle.PriorityHigh,
			})
		}
		// A prompt that is too full cuts the newest first, so they arrive in their order.
		section.Priority = boucle.PriorityPerson + boucle.Priority(len(messages)-1-i)
		sections = append(sections, section)
	}
	return sections
}

// title names the message. [ledger.markRead] knows its section by that.
func (m Message) title() string {
	if m.Question != "" {
		return fmt.Sprintf("Your operator's answer to question %s (%s)", m.Question, m.ID)
	}
	return fmt.Sprintf("Message from your operator (%s)", m.ID)
}

// section has the person's words first, since a cut takes the end.
func (m Message) section() boucle.Section {
	paragraphs := []string{
		fmt.Sprintf("At %s, your operator wrote:", humantime.Stamp(m.Given)),
		m.Text,
	}
	if m.About != "" {
		paragraphs = append(paragraphs, "It is about this:\n"+text.Fence(m.About))
	}
	if m.Question != "" {
		paragraphs = append(paragraphs,
			"If you asked in a note, empty or delete that now, since a note that changes is asked anew.")
	}
	paragraphs = append(paragraphs,
		"Deal with this before your goals. It is not shown again, so note in your memory whatever has to last.")
	return boucle.Section{Title: m.title(), Text: strings.Join(paragraphs, "\n\n"), Trusted: true}
}

func (m Message) cutProblem(it *boucle.Iteration) boucle.Problem {
	const maxQuoted = 100
	return boucle.Problem{
		Source:      partName,
		Key:         m.ID,
		NeedsPerson: true,
		ForOperator: true,
		Text: fmt.Sprintf("the model got only the start of your message %q, which is too long for a whole prompt: "+
			"say the rest in shorter messages, or raise %s",
			text.Line(m.Text, maxQuoted), it.Wording.Setting(setting.MaxTokens)),
	}
}

// questionSection fences the questions, since the model may have quoted anything in them.
func questionSection(questions []Question) boucle.Section {
	const maxEach = 400
	var lines []string
	for _, q := range questions {
		lines = append(lines, fmt.Sprintf("- %s, asked %s: %s", q.ID, humantime.Stamp(q.Asked), text.Line(q.Text, maxEach)))
	}
	section := boucle.Section{Title: "Your open questions", Trusted: true, Priority: boucle.PriorityHigh, Volatile: true}
	if len(lines) > 0 {
		section.Text = "Your operator has these, and has not answered yet. Do not ask again: go on with what you can.\n" +
			text.Fence(strings.Join(lines, "\n"))
	}
	return section
}
