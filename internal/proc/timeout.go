package proc

import (
	"context"
	"fmt"
	"time"
)

// A timeoutError is a context.DeadlineExceeded that says which deadline.
type timeoutError string

func (e timeoutError) Error() string { return string(e) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

// WithTimeout is context.WithTimeout with a cause that names d. Zero means no limit.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d, timeoutError(fmt.Sprintf("timed out after %v", d)))
}
