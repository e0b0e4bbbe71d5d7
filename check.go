package boucle

import "context"

// A Checker is a part that can check itself: a source, hook, runner, pusher or
// memory store. Its findings appear in the commands "doctor", "validate" and
// "status", beside those of the bundled parts. A part that wraps another
// should pass the call on.
type Checker interface {
	// SelfCheck is called once for each [Scope] that is being checked, and
	// returns nothing for the scopes that it has no use for. It changes nothing
	// and calls no model. The iteration is a stand-in, with DryRun set.
	SelfCheck(ctx context.Context, scope Scope, it *Iteration) []Finding
}

// A Scope is what a [Checker] is asked to look at. Later releases may add scopes.
type Scope string

// The scopes.
const (
	// ScopeFiles is the part's settings and files, without the network.
	// "validate" and "doctor" check it.
	ScopeFiles Scope = "files"
	// ScopeLogins is the programs and logins that the part needs. "doctor"
	// checks it, and again in the environment of the scheduled job.
	ScopeLogins Scope = "logins"
	// ScopeServices is whatever else the part reaches. "doctor" checks it.
	ScopeServices Scope = "services"
	// ScopeStatus is what waits for a person now. "status" shows the message
	// of each warning and error. The check has to be quick, and use no network.
	ScopeStatus Scope = "status"
)

// A Finding is the result of one check.
type Finding struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Level says how serious it is.
	Level Level `json:"level"`
	// Area names what was checked, such as "model sonnet".
	Area string `json:"area"`
	// Message says what was found and, unless all is well, how to fix it.
	Message string `json:"message"`
}

// A Level says how serious a [Finding] is.
type Level string

// The levels.
const (
	LevelOK      Level = "ok"
	LevelWarning Level = "warning" // the agent runs, but not as well as it could
	LevelError   Level = "error"   // iterations will fail
)

// Checked returns the finding for a check that ended with err: an error, or
// else an ok finding with the given message.
func Checked(area string, err error, message string) Finding {
	if err != nil {
		return Finding{Level: LevelError, Area: area, Message: err.Error()}
	}
	return Finding{Level: LevelOK, Area: area, Message: message}
}

// Warning returns a finding at [LevelWarning].
func Warning(area, message string) Finding {
	return Finding{Level: LevelWarning, Area: area, Message: message}
}
