package proc

import (
	"os/exec"
	"runtime"
	"strings"
)

// psFormat asks ps for the columns below, without a heading.
const psFormat = "pid=,ppid=,pgid=,stat=,command="

// The columns of ps's output. The command is followed by its environment.
const (
	psPID = iota
	psParent
	psGroup
	psState
	psCommand
)

// listWithPS lists the live processes where there is no /proc. It is built
// everywhere, so that it can be tested on Linux.
func listWithPS(mark string) []process {
	// Both ask for every process, with its environment, at any width.
	options := "axeww"
	if runtime.GOOS == "darwin" {
		options = "-axwwE"
	}
	// If ps fails there is nothing to go by, and so nothing to end.
	out, _ := exec.Command("/bin/ps", options, "-o", psFormat).Output()

	var all []process
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) <= psCommand {
			continue
		}
		pid := parsePID(fields[psPID])
		isZombie := strings.HasPrefix(fields[psState], "Z")
		if pid <= 0 || isZombie {
			continue
		}
		all = append(all, process{
			pid:    pid,
			parent: parsePID(fields[psParent]),
			group:  parsePID(fields[psGroup]),
			marked: hasMark(fields[psCommand:], mark),
		})
	}
	return all
}
