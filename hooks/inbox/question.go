package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// ToolAsk is the name of the tool with which the model asks.
const ToolAsk = "ask"

// The limits on questions. Their sizes are in characters.
const (
	maxOpenQuestions = 10
	maxQuestionSize  = 2000
	maxChoices       = 8
	maxChoiceSize    = 100
)

// A Question is one that the agent has asked. Its JSON form is stored.
type Question struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is short, and starts with "q".
	ID string `json:"id"`
	// Text is the question, in the model's words. It never changes, so an answer is to
	// the words that the person has seen.
	Text string `json:"text"`
	// Choices are answers that it suggests. A person may give any other.
	Choices []string `json:"choices,omitempty"`
	// Asked is when.
	Asked time.Time `json:"asked"`
	// Iteration is the id of the iteration that asked.
	Iteration string `json:"iteration,omitempty"`
	// Task is the id of the task that it holds up, if there is one.
	Task string `json:"task,omitempty"`
	// File is the note that holds it, relative to the agent folder, if it came from one.
	File string `json:"file,omitempty"`
}

// Ask adds a question, and returns at once. If the same one is open, it returns that.
// There may be 10 open questions, each of 2,000 characters and with 8 choices. The question
// is about the iteration's task, if that has one.
func (b *Inbox) Ask(it *boucle.Iteration, question string, choices ...string) (Question, error) {
	return b.AskForTask(it, it.Snapshot().Task, question, choices...)
}

// AskForTask is [Inbox.Ask] for the task with the given id.
func (b *Inbox) AskForTask(it *boucle.Iteration, task, question string, choices ...string) (Question, error) {
	asked := Question{Text: text.Plain(tidy(question)), Choices: tidyChoices(choices), Task: task}
	if err := asked.check(it); err != nil {
		return Question{}, err
	}
	err := update(it.State, func(l *ledger) error {
		if i := slices.IndexFunc(l.Questions, asked.saysTheSame); i >= 0 {
			asked = l.Questions[i]
			return nil
		}
		var err error
		asked, err = l.addQuestion(it, asked)
		return err
	})
	return asked, err
}

// Questions returns the open questions, oldest first.
func (b *Inbox) Questions(it *boucle.Iteration) ([]Question, error) {
	l, err := load(it.State)
	if err != nil {
		return nil, err
	}
	return l.openQuestions(it), nil
}

// openQuestions leaves out those whose note has been deleted since the last iteration.
func (l *ledger) openQuestions(it *boucle.Iteration) []Question {
	return slices.DeleteFunc(slices.Clone(l.Questions), func(q Question) bool { return noteIsGone(it, q.File) })
}

// addQuestion returns the question with its id.
func (l *ledger) addQuestion(it *boucle.Iteration, question Question) (Question, error) {
	if len(l.openQuestions(it)) >= maxOpenQuestions {
		return Question{}, fmt.Errorf("%d questions are open, which is the limit: ask again once one has its answer",
			maxOpenQuestions)
	}
	question.ID = newID("q", func(id string) bool { return l.indexOfQuestion(id) >= 0 })
	question.Asked = time.Now().UTC()
	question.Iteration = it.ID
	l.Questions = append(l.Questions, question)
	return question, nil
}

func (l *ledger) indexOfQuestion(id string) int {
	return slices.IndexFunc(l.Questions, func(q Question) bool { return q.ID == id })
}

// tidy returns s as valid text, with plain line ends and no space around it.
func tidy(s string) string {
	valid := strings.ToValidUTF8(s, "\uFFFD")
	return strings.TrimSpace(strings.ReplaceAll(valid, "\r\n", "\n"))
}

// tidyChoices makes a line of each choice, and drops the blank and the repeated.
func tidyChoices(choices []string) []string {
	var lines []string
	for _, choice := range choices {
		line := text.Plain(oneLine(tidy(choice)))
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func (q Question) check(it *boucle.Iteration) error {
	isLong := func(choice string) bool { return utf8.RuneCountInString(choice) > maxChoiceSize }
	switch {
	case q.Text == "":
		return errors.New("the question is empty")
	case utf8.RuneCountInString(q.Text) > maxQuestionSize:
		return fmt.Errorf("the question is over the limit of %d characters: shorten it, and name a file for the rest",
			maxQuestionSize)
	case len(q.Choices) > maxChoices:
		return fmt.Errorf("a question may have %d choices: offer fewer", maxChoices)
	case slices.ContainsFunc(q.Choices, isLong):
		return fmt.Errorf("a choice is over the limit of %d characters: explain it in the question", maxChoiceSize)
	}
	if found := secret.Find(q.describe(), it.Secrets()); found != "" {
		return fmt.Errorf("the question holds %s: take that out", found)
	}
	return nil
}

func (q Question) saysTheSame(other Question) bool {
	return q.Task == other.Task && strings.EqualFold(oneLine(q.Text), oneLine(other.Text))
}

// describe returns the question with its choices, which are numbered so that a person
// may answer with a number.
func (q Question) describe() string {
	lines := []string{q.withSource()}
	for i, choice := range q.Choices {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, choice))
	}
	return strings.Join(lines, "\n")
}

// withSource returns the text, and names the note that it came from and its task.
func (q Question) withSource() string {
	words := q.Text
	if q.File != "" {
		words += "\n(From " + q.File + ".)"
	}
	if q.Task != "" {
		words += "\n(The task " + q.Task + " waits for this.)"
	}
	return words
}

// meaningOf returns the choice that an answer gives the number of, unless the answer is a choice itself.
func (q Question) meaningOf(answer string) string {
	number, err := strconv.Atoi(answer)
	if err != nil || number < 1 || number > len(q.Choices) || slices.Contains(q.Choices, answer) {
		return answer
	}
	return q.Choices[number-1]
}

func (q Question) answerCommand(wording boucle.Wording) string {
	if wording.Program == "" {
		return "inbox.Inbox.Answer (its id is " + q.ID + ")"
	}
	return fmt.Sprintf(`%s answer %s "your answer"`, wording.Program, q.ID)
}

func (q Question) reminder(wording boucle.Wording) boucle.Reminder {
	return boucle.Reminder{
		Item:    q.ID,
		Subject: "question " + q.ID,
		Text:    "The agent asks:\n\n" + q.describe() + "\n\nTo answer: " + q.answerCommand(wording),
	}
}

// offerTool gives the model the tool, unless the agent has one of its own by that name.
func (b *Inbox) offerTool(it *boucle.Iteration) {
	if slices.ContainsFunc(it.Tools, func(tool boucle.Tool) bool { return tool.Name == ToolAsk }) {
		return
	}
	type arguments struct {
		Question string   `json:"question" jsonschema:"one question, with all that is needed to answer it from a phone"`
		Choices  []string `json:"choices,omitempty" jsonschema:"short answers to pick from, if there are a few"`
	}
	const description = "Ask your operator for a decision, or for something that only a person can do. " +
		"It returns at once, and the answer comes in a later iteration's prompt. Go on with other work meanwhile."
	ask := func(_ context.Context, args arguments) (boucle.ToolResult, error) {
		question, err := b.Ask(it, args.Question, args.Choices...)
		if err != nil {
			return boucle.ToolResult{}, err
		}
		data, err := json.Marshal(question)
		if err != nil {
			return boucle.ToolResult{}, err
		}
		summary := "Asked as " + question.ID + ". The answer will be in a later prompt, so go on with what you can."
		return boucle.ToolResult{Text: summary, Data: data}, nil
	}
	it.Tools = append(it.Tools, schema.NewTool(ToolAsk, description, ask).WithEffect(boucle.ToolAdds))
}
