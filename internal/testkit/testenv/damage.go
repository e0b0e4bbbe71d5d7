package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// A Damage is one of the things that a power cut does to a file.
type Damage struct {
	// Name is for the name of a subtest.
	Name   string
	change func(content []byte) []byte
}

// Damages returns each way of damaging a file. The first empties it.
func Damages() []Damage {
	return []Damage{
		{"empty", func([]byte) []byte { return nil }},
		{"zeros", func(content []byte) []byte { return make([]byte, len(content)) }},
		{"cut", func(content []byte) []byte { return content[:len(content)/2] }},
		{"garbage", func([]byte) []byte { return []byte("\xfe\x01 another file's bytes\n") }},
	}
}

// Apply damages a file, also one that is read-only.
func (d Damage) Apply(t testing.TB, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	content := []byte(Read(t, file))
	Must(t, os.Chmod(file, 0o600))
	Must(t, os.WriteFile(file, d.change(content), 0o600))
}
