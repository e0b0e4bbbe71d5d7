package boucle

import (
	"errors"
	"time"
)

// Errors that callers branch on, with [errors.Is].
var (
	// ErrBusy means that another run of the same agent is in progress.
	ErrBusy = errors.New("the agent is already running")
	// ErrAuth means that a login or token is missing or was refused, and
	// that a person has to fix it.
	ErrAuth = errors.New("not authorised")
	// ErrBilling means that an account is out of credit, or has reached a cap
	// that only a person can raise.
	ErrBilling = errors.New("billing problem")
	// ErrUnavailable means that a model is overloaded or its program is
	// missing, so that another model might do.
	ErrUnavailable = errors.New("model unavailable")
	// ErrEmptyAnswer means that a call ended well, but with no closing words. The
	// loop takes it for a success if the model has used a tool or changed a file.
	ErrEmptyAnswer = errors.New("empty answer")
)

// A SkipError is returned by a [Hook] before the model is called, to skip the
// call. The iteration goes on at the push and is no failure.
type SkipError struct {
	// Reason is recorded.
	Reason Reason
	// Detail explains it to a person.
	Detail string
}

// Error returns the detail, or else the reason.
func (e *SkipError) Error() string {
	if e.Detail == "" {
		return string(e.Reason)
	}
	return e.Detail
}

// A QuotaError says that a usage limit was reached. The iteration is skipped,
// and the loop calls no model before ResetAt.
type QuotaError struct {
	// Message is what the provider said.
	Message string
	// ResetAt is when the limit ends. If it is zero, the next run tries again. A
	// time over 32 days ahead is not believed, and the wait is then an hour.
	ResetAt time.Time
}

// Error returns the message, with the reset time if there is one.
func (e *QuotaError) Error() string {
	s := "usage limit"
	if !e.ResetAt.IsZero() {
		s += " until " + e.ResetAt.UTC().Format(time.RFC3339)
	}
	if e.Message != "" {
		s += ": " + e.Message
	}
	return s
}

// A Failure gives an error the reason under which the iteration fails, in
// place of the default for the step at which it arose.
type Failure struct {
	// Reason is recorded. If it is empty, the step's default applies.
	Reason Reason
	// Err is what went wrong, and what to do about it.
	Err error
	// NeedsPerson says that waiting will not help, so an alert goes out at once.
	NeedsPerson bool
}

// Error returns the text of e.Err, or else the reason.
func (e *Failure) Error() string {
	if e.Err == nil {
		return string(e.Reason)
	}
	return e.Err.Error()
}

var errNeedsPerson = errors.New("needs a person")

// Is lets [NeedsPerson] find e anywhere in a tree of errors.
func (e *Failure) Is(target error) bool { return e.NeedsPerson && target == errNeedsPerson }

// Unwrap returns e.Err.
func (e *Failure) Unwrap() error { return e.Err }

// NeedsPerson reports whether err is trouble that only a person can fix.
func NeedsPerson(err error) bool {
	return errors.Is(err, errNeedsPerson) || errors.Is(err, ErrAuth) || errors.Is(err, ErrBilling)
}
