package proc

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// psFormat asks ps for the columns below, without a heading.
const psFormat = "pid=,ppid=,pgid=,etime=,stat=,command="

// The columns of ps's output. The command is followed by its environment.
const (
	psPID = iota
	psParent
	psGroup
	psAge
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

	now := time.Now()
	var all []process
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) <= psCommand {
			continue
		}
		pid := parseNumber(fields[psPID])
		isZombie := strings.HasPrefix(fields[psState], "Z")
		if pid <= 0 || isZombie {
			continue
		}
		all = append(all, process{
			pid:     pid,
			parent:  parseNumber(fields[psParent]),
			group:   parseNumber(fields[psGroup]),
			started: now.Add(-parseAge(fields[psAge])),
			marked:  hasMark(fields[psCommand:], mark),
		})
	}
	return all
}

// parseAge reads how long a process has run, which ps gives as [[DAYS-]HOURS:]MINUTES:SECONDS.
func parseAge(s string) time.Duration {
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	figures := strings.FieldsFunc(s, func(r rune) bool { return r == '-' || r == ':' })
	slices.Reverse(figures)
	var age time.Duration
	for i, figure := range figures[:min(len(figures), len(units))] {
		age += time.Duration(parseNumber(figure)) * units[i]
	}
	return age
}
