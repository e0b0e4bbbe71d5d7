//go:build !linux

package scan

import "os"

// A Watcher is always nil here. Without cgo, macOS can watch for edits only
// by holding every file open.
type Watcher struct{}

// NewWatcher returns nil, which is a Watcher that never knows what changed.
func NewWatcher() *Watcher { return nil }

func (*Watcher) add(*os.File, string) {}

// Changed reports that a Walk is needed.
func (*Watcher) Changed(*os.Root, string) (names []string, ok bool) { return nil, false }

// Close does nothing.
func (*Watcher) Close() {}
