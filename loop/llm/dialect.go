package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/boucle-go/boucle"
)

// maxAnswerBytes bounds an answer that comes in pieces.
const maxAnswerBytes = 1 << 20

// A dialect is all that differs between the programs.
type dialect struct {
	// program is the name under which the program is looked up.
	program string
	// envVars names the variables that the program's login and endpoint need.
	envVars []string
	// keyVars names the API keys that the program would use, if they were passed.
	keyVars []string
	// howToLogIn tells a person that, in the operator's words.
	howToLogIn func(boucle.Wording) string
	// installCommand installs the program. It is empty if none is known.
	installCommand string
	// loginCheckArgs make the program fail, at no cost, if it has no login.
	// They are nil if the program has no such command.
	loginCheckArgs []string
	// setUp, if not nil, completes the environment of a call, and of a check.
	setUp func(*call) error
	// precheck, if not nil, finds out at no cost whether a call could do any work.
	precheck func(context.Context, *CLI, *call) error
	// payer says who is billed. Status is what the login check printed, if there was one.
	// It is nil if that cannot be known.
	payer func(c *call, status string) string
	// prepare fills in the call's arguments, and returns the reader of its output.
	prepare func(*call) (reader, error)
}

// A reader follows the output of one run of a program, and fills in the call's
// response as it goes.
type reader interface {
	// readLine takes one line, and reports whether it was the program's result.
	readLine(line []byte) bool
	// finish completes the response, and returns the failure if there was one.
	finish(exitCode int, stderr string) *failure
	// countCutOff makes the response's usage cover a request that was never answered.
	countCutOff()
}

// decodeEvent returns the event in a line of output, or nil if the line is not
// a JSON object. A field of an unexpected type is left empty, so that a new
// version of a program does not lose the whole event.
func decodeEvent[Event any](line []byte) *Event {
	if !bytes.HasPrefix(line, []byte("{")) {
		return nil
	}
	event := new(Event)
	err := json.Unmarshal(line, event)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return nil
	}
	return event
}
