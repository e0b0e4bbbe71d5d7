package secret

// RedactError returns err with its text redacted, or nil if err is nil. The
// errors that it wraps can still be found with errors.Is and errors.As.
func RedactError(err error, known []string) error {
	if err == nil {
		return nil
	}
	return redactedError{text: Redact(err.Error(), known), cause: err}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
