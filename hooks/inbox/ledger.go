package inbox

import (
	"crypto/rand"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A ledger is all that the inbox keeps. It is one value of the State, so that whatever
// belongs together is saved whole or not at all: a question goes as its answer comes, and
// a chat's update counts as handled as its text is stored.
//
// A run changes it at its start and its end, the model's tool and a chat in between, and
// a person at any time. They may be in different processes, so all go through [update].
type ledger struct {
	// Questions are the open ones, oldest first.
	Questions []Question `json:"questions,omitempty"`
	// Messages are those that the model has yet to deal with, oldest first.
	Messages []savedMessage `json:"messages,omitempty"`
	// Notes has a hash of each note in actions/ that is no news, by its path. It is nil
	// until a first run has seen which notes there are.
	Notes map[string]string `json:"notes"`
	// Posts are the questions and approvals that are in the chat, or on their way there.
	Posts []posted `json:"posts,omitempty"`
	// Handled has the ids of the chat's latest updates that have taken effect, oldest first.
	Handled []string `json:"handled,omitempty"`
}

// load returns a copy of the ledger, for reading.
func load(state *boucle.State) (*ledger, error) {
	l := &ledger{}
	if err := state.Load(layout.InboxKey, l); err != nil {
		return nil, err
	}
	return l, nil
}

// update lets change alter the ledger, as its only writer. It is saved unless change fails.
func update(state *boucle.State, change func(*ledger) error) error {
	l := &ledger{}
	return state.Update(layout.InboxKey, l, func() error { return change(l) })
}

// randomWord returns n random letters and digits, in lower case.
func randomWord(n int) string { return strings.ToLower(rand.Text()[:n]) }

// newID returns an id that is short enough to type, and is none of those for which isTaken is true.
func newID(prefix string, isTaken func(id string) bool) string {
	const randomLetters = 6
	for {
		id := prefix + randomWord(randomLetters)
		if !isTaken(id) {
			return id
		}
	}
}
