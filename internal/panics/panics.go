// Package panics keeps a panic in someone's part from ending the process.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch calls f, and returns a panic in it as an error that holds the stack.
// Every goroutine that calls a user's part needs it, since a panic is caught
// only in the goroutine where it arose.
func Catch(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}
