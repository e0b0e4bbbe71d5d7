package loop

import (
	"errors"

	"github.com/boucle-go/boucle"
)

// errFailedAlready ends the steps of an iteration whose failure is on record.
var errFailedAlready = errors.New("the iteration has failed")

// withReason gives err a reason, unless it has one.
func withReason(reason boucle.Reason, err error) error {
	if reasonOf(err) != "" {
		return err
	}
	return &boucle.Failure{Reason: reason, Err: err, NeedsPerson: boucle.NeedsPerson(err)}
}

// reasonOf returns the reason that err names, or "" if it names none.
func reasonOf(err error) boucle.Reason {
	if failure, ok := errors.AsType[*boucle.Failure](err); ok && failure.Reason != "" {
		return failure.Reason
	}
	switch {
	case errors.Is(err, boucle.ErrAuth):
		return boucle.ReasonAuth
	case errors.Is(err, boucle.ErrBilling):
		return boucle.ReasonBilling
	default:
		return ""
	}
}

// A rewordedError gives its cause another text.
type rewordedError struct {
	text  string
	cause error
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
