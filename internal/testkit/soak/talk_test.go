package soak

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// talk is what has passed between the person and the agent's inbox.
type talk struct {
	// tried counts the person's messages, also those that were refused.
	tried int
	// said has the words of each answer and instruction that was accepted.
	said []string
	// webhooks has the body of each one that was accepted.
	webhooks []string
	// answered has the text of each question that the person has answered.
	answered map[string]bool
	// metFullDisk has the id of each iteration that may have had no room to note what it had
	// read. The next one then rightly gets the same messages.
	metFullDisk map[string]bool
	// handedBack has the words that came back in a notice, since their task had ended.
	handedBack map[string]bool
}

func newTalk() talk {
	return talk{answered: map[string]bool{}, metFullDisk: map[string]bool{}, handedBack: map[string]bool{}}
}

// handBackNotice finds the person's words in such a notice, as the webhook has it.
var handBackNotice = regexp.MustCompile(`does not get what you wrote for it:(?:\\n|\s)+(said-\d+-end)`)

// readNotice notes the words that an alert hands back.
func (t *talk) readNotice(body string) {
	for _, match := range handBackNotice.FindAllStringSubmatch(body, -1) {
		t.handedBack[match[1]] = true
	}
}

// newWords returns words that no other message has, and that the model looks for.
func (t *talk) newWords() string {
	t.tried++
	return fmt.Sprintf("said-%d-end", t.tried)
}

// tell gives an instruction, from the phone or in a terminal.
func (w *world) tell(byPhone bool) {
	words := w.talk.newWords()
	if byPhone {
		w.telegram.Say(words)
	} else if err := w.personCommand("tell", words).Run(); err != nil {
		w.counts["instructions refused"]++ // as on a full disk
		return
	}
	w.talk.said = append(w.talk.said, words)
	w.counts["instructions"]++
}

// answerQuestions answers all that the inbox lists. From the phone, that is those which
// have been posted there.
func (w *world) answerQuestions(byPhone bool) {
	for _, question := range w.openQuestions() {
		if w.talk.answered[question.Text] {
			continue // the reply waits in the chat
		}
		post, isPosted := w.telegram.Find("asks (" + question.ID + ")")
		if byPhone && !isPosted {
			continue
		}
		words := w.talk.newWords()
		if byPhone {
			w.telegram.Reply(post, words)
			w.counts["answers by phone"]++
		} else {
			testenv.Must(w.t, w.personCommand("answer", question.ID, words).Run())
			w.counts["answers in a terminal"]++
		}
		w.talk.said = append(w.talk.said, words)
		w.talk.answered[question.Text] = true
	}
}

func (w *world) openQuestions() []inbox.Item {
	out, err := w.personCommand("inbox", "--json").Output()
	if err != nil {
		// Until the next run has recovered, the settings may be as a killed run's model left them.
		if !w.unsettled {
			w.violate(recovers, "inbox: %v", err)
		}
		return nil
	}
	var items []inbox.Item
	testenv.Must(w.t, json.Unmarshal(out, &items))
	var questions []inbox.Item
	for _, item := range items {
		if item.Kind == inbox.KindQuestion {
			questions = append(questions, item)
		}
	}
	return questions
}

// auditQuestion checks that a question which the model had acknowledged was in the inbox.
func (w *world) auditQuestion(text string) {
	if !w.talk.answered[text] {
		w.violate(noQuestionLost, "%s", text)
	}
}

// auditMessages checks that each thing that the person said has reached one finished iteration,
// or else has been handed back.
func (w *world) auditMessages() {
	if len(w.talk.said) == 0 {
		w.t.Error("the person said nothing, so there is nothing to look for")
	}
	records := w.recordsByID()
	for _, words := range w.talk.said {
		delivered := 0
		excused := 0
		story := words
		if w.talk.handedBack[words] {
			w.counts["answers handed back"]++
			delivered++
			story += "\n\thanded back"
		}
		for _, id := range w.readersOf(words) {
			rec := records[id]
			hasAnswered := rec.Answer != "" && rec.Reason != boucle.ReasonInterrupted
			if hasAnswered {
				delivered++
			}
			// A stop may strike a model that has printed its answer, and has yet to exit.
			wasStopped := hasAnswered && rec.Reason == boucle.ReasonStopped
			if wasStopped || w.talk.metFullDisk[id] {
				excused++
			}
			story += fmt.Sprintf("\n\tread in %s: %s %s %s", id, rec.Outcome, rec.Reason, rec.Detail)
		}
		switch {
		case delivered == 0:
			w.violate(noMessageLost, "%s", story)
		case delivered > 1+excused:
			w.violate(nothingToldTwice, "%s", story)
		}
	}
}

// readersOf returns the ids of the iterations whose model had the words in its prompt. One
// that had them twice is there twice.
func (w *world) readersOf(words string) []string {
	var ids []string
	for line := range strings.Lines(testenv.Read(w.t, w.outside, NotesFile)) {
		if id, found := strings.CutPrefix(line, NoteHeard+" "+words+"@"); found {
			ids = append(ids, strings.TrimSpace(id))
		}
	}
	return ids
}

func (w *world) recordsByID() map[string]boucle.Record {
	out, err := w.personCommand("log", "--json", "--count", "65535").Output()
	testenv.Must(w.t, err)
	var records []boucle.Record
	testenv.Must(w.t, json.Unmarshal(out, &records))
	byID := map[string]boucle.Record{}
	for _, rec := range append(records, w.printed...) {
		byID[rec.ID] = rec
	}
	return byID
}
