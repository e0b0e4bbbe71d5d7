//go:build !linux

package proc

import (
	"os/exec"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

func list(mark string, _ bool) []process { return listPS(mark) }

// GitRunning reports whether a git process may be at work under dir. With
// no /proc to say where a process works, any git process counts.
func GitRunning(string) bool { return exec.Command("/usr/bin/pgrep", "-x", "git").Run() == nil }
