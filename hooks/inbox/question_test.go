package inbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

const (
	overADay = 25 * time.Hour
	// leakedToken is in two pieces so that this file holds no secret.
	leakedToken = "ghp_" + "inboxinboxinboxinboxinboxinboxinbox1"
)

func asks(question string) looptest.Step {
	return agenttest.Calls("ask", fmt.Sprintf(`{"question":%q,"choices":["eu","us"]}`, question))
}

func openQuestions(t *testing.T, r *agenttest.Rig) []inbox.Question {
	t.Helper()
	a := r.Open()
	questions, err := a.Inbox.Questions(a.Iteration(t.Context()))
	testenv.Must(t, err)
	return questions
}

func onlyQuestion(t *testing.T, r *agenttest.Rig) inbox.Question {
	t.Helper()
	questions := openQuestions(t, r)
	if len(questions) != 1 {
		t.Fatalf("want one open question, got %+v", questions)
	}
	return questions[0]
}

func answer(t *testing.T, r *agenttest.Rig, ref, words string) {
	t.Helper()
	_, err := r.Open().Answer(t.Context(), ref, words)
	testenv.Must(t, err)
}

// bareIteration is what a program that uses only the inbox gives to its methods.
func bareIteration(t *testing.T) *boucle.Iteration {
	t.Helper()
	state := boucle.NewState(testenv.Dir(t))
	return &boucle.Iteration{Record: boucle.Record{Agent: "keeper"}, Dir: testenv.Dir(t), State: state}
}

func TestAQuestionIsAlertedOnceAndThenEachDayUntilItsAnswer(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		r.Inbox.Fail(standin.Down)
		r.Run("ok", asks("Which region?"))
		id := onlyQuestion(t, r).ID

		r.Inbox.Fail(standin.None)
		r.Run("ok", asks(" which  REGION? "))
		testenv.Contains(t, r.Model.Prompt(), "Your open questions", "Do not ask again", id, "Which region?")
		r.Alerted("Which region?", "1. eu", "2. us", "boucle answer "+id)
		r.Run("ok")
		r.Alerted()

		time.Sleep(overADay)
		r.Run("ok")
		r.Alerted("reminder", "Which region?")

		answer(t, r, strings.ToUpper(id), "The EU.")
		time.Sleep(overADay)
		r.Run("ok")
		r.Alerted()
		testenv.Contains(t, r.Model.Prompt(), "answer to question "+id, "The EU.", "Which region?")
		testenv.Lacks(t, r.Model.Prompt(), "Your open questions")

		_, err := r.Open().Answer(t.Context(), id, "Again.")
		testenv.Fails(t, err, id, "boucle inbox", "boucle tell")
	})
}

func TestAPausedAgentStillRemindsOfItsQuestions(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		r.Run("ok", asks("Which region?"))
		r.Alerted("Which region?")
		testenv.Must(t, r.Open().Pause(t.Context(), time.Time{}))
		time.Sleep(overADay)
		r.Run("skipped paused")
		r.Alerted("reminder", "Which region?")
	})
}

func TestQuestionsAreLimited(t *testing.T) {
	t.Parallel()
	it := bareIteration(t)
	it.AddSecret("the-agent's-own-password")
	box := &inbox.Inbox{}
	refused := []struct {
		want, question string
		choices        []string
	}{
		{want: "empty", question: " \r\n"},
		{want: "2000 characters", question: strings.Repeat("é", 2001)},
		{want: "8 choices", question: "Which?", choices: strings.Fields("1 2 3 4 5 6 7 8 9")},
		{want: "100 characters", question: "Which?", choices: []string{strings.Repeat("x", 101)}},
		{want: "take that out", question: "Is " + leakedToken + " right?"},
		{want: "take that out", question: "Which?", choices: []string{"the-agent's-own-password"}},
	}
	for _, c := range refused {
		_, err := box.Ask(it, c.question, c.choices...)
		testenv.Fails(t, err, c.want)
		testenv.Lacks(t, err.Error(), leakedToken, "own-password")
	}

	longest, err := box.Ask(it, strings.Repeat("é", 2000), "a\nb", "", "a b")
	testenv.Must(t, err)
	testenv.Equal(t, "choices", strings.Join(longest.Choices, "|"), "a b")
	for n := range 9 {
		_, err := box.Ask(it, fmt.Sprint("Question ", n))
		testenv.Must(t, err)
	}
	_, err = box.Ask(it, "One too many?")
	testenv.Fails(t, err, "10 questions are open")

	_, err = box.Answer(it, longest.ID, "a b")
	testenv.Must(t, err)
	_, err = box.Ask(it, "One too many?")
	testenv.Must(t, err)
}

func TestANewNoteIsAQuestion(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "actions/old.md", "Here from the start.")
	r.Run("ok", agenttest.Writes("actions/oil.md", "\ufeffMay I buy oil?\r\n", "actions/blank.md", "\n"))
	question := onlyQuestion(t, r)
	testenv.Equal(t, "text", question.Text, "May I buy oil?")
	r.Alerted("May I buy oil?", "From actions/oil.md", "boucle answer "+question.ID)

	answer(t, r, question.ID, "Yes.")
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "Yes.", "May I buy oil?", "From actions/oil.md")
	testenv.Equal(t, "questions after the answer", len(openQuestions(t, r)), 0)

	r.Run("ok", agenttest.Writes("actions/oil.md", "And wicks? The key is "+leakedToken))
	testenv.Contains(t, onlyQuestion(t, r).Text, "And wicks?")
	testenv.Lacks(t, onlyQuestion(t, r).Text, leakedToken)

	testenv.Must(t, os.Remove(filepath.Join(r.Dir, "actions/oil.md")))
	testenv.Equal(t, "questions without the note", len(openQuestions(t, r)), 0)
}

func TestNotesPastTheLimitWaitTheirTurn(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	var files []string
	for n := range 11 {
		note := fmt.Sprint("Question ", n, strings.Repeat(" why", 999))
		files = append(files, fmt.Sprintf("actions/%02d.md", n), note)
	}
	it := r.Run("ok", agenttest.Writes(files...))
	testenv.Contains(t, fmt.Sprint(it.Problems), "have to wait")
	questions := openQuestions(t, r)
	testenv.Equal(t, "questions", len(questions), 10)
	testenv.Contains(t, questions[0].Text, "Question 0 why", "…")

	answer(t, r, questions[0].ID, "Because.")
	r.Run("ok")
	testenv.Equal(t, "the newest", openQuestions(t, r)[9].File, "actions/10.md")
}

func TestAnAnswerIsToTheWordsThatThePersonHasSeen(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		r.Run("ok", agenttest.Writes("actions/q.md", "May I fix a typo?"))
		r.Alerted("a typo")
		r.Run("ok", agenttest.Writes("actions/q.md", "May I drop the database?"))
		r.Alerted()
		answer(t, r, onlyQuestion(t, r).ID, "Yes.")
		r.Run("ok")
		beside := sectionWith(t, r.Model.Prompt(), "Yes.")
		testenv.Contains(t, beside, "a typo")
		testenv.Lacks(t, beside, "database")
		r.Alerted("drop the database")

		second := onlyQuestion(t, r)
		r.Run("ok", agenttest.Writes("actions/q.md", "May I drop the backups too?"))
		time.Sleep(time.Hour)
		r.Run("ok")
		r.Alerted("the backups")
		_, err := r.Open().Answer(t.Context(), second.ID, "Yes.")
		testenv.Fails(t, err, "no open question")
	})
}

func TestAChoiceByItsNumberHasNoHiddenWords(t *testing.T) {
	t.Parallel()
	it := bareIteration(t)
	box := &inbox.Inbox{}
	const hiddenR = "\U000E0072"
	for typed, want := range map[string]string{"1": "1", "2": "2", "3": "many\uFFFD", "4": "4", "0": "0"} {
		question, err := box.Ask(it, "How many?"+hiddenR, "2", "1", "many"+hiddenR)
		testenv.Must(t, err)
		message, err := box.Answer(it, question.ID, typed)
		testenv.Must(t, err)
		testenv.Equal(t, "the answer "+typed, message.Text, want)
		testenv.Lacks(t, message.About, hiddenR)
	}
}
