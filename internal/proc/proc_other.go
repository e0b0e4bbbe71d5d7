//go:build !linux

package proc

import (
	"os/exec"
	"syscall"
)

// dieWithParent does nothing, since only Linux has a parent-death signal.
func dieWithParent(*syscall.SysProcAttr) {}

// listProcesses returns the live processes, whether or not any is marked.
func listProcesses(mark string, _ bool) []process { return listWithPS(mark) }

// GitRunning reports whether a git process may be at work under dir. With
// no /proc to say where a process works, any git process counts.
func GitRunning(string) bool {
	err := exec.Command("/usr/bin/pgrep", "-x", "git").Run()
	return err == nil
}
