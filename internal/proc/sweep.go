package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// marksVar lists, between commas, the marks of a process's ancestors. Unlike
// a process group it survives setsid, and unlike a PID it is never reused.
const marksVar = "BOUCLE_MARKS"

type process struct {
	pid, parent, group int
	marked             bool
}

// Sweep ends every other process that carries mark, and the children and
// group members of those. It returns how many there were.
func Sweep(mark string) int {
	doomed := map[int]bool{}
	for start := time.Now(); time.Since(start) < 2*grace; time.Sleep(10 * time.Millisecond) {
		var alive []int
		for _, pid := range family(list(","+mark+",", len(doomed) > 0), doomed) {
			alive = append(alive, pid)
			if time.Since(start) > grace/2 {
				signal(pid, syscall.SIGKILL)
			} else if !doomed[pid] {
				signal(pid, syscall.SIGTERM)
			}
			doomed[pid] = true
		}
		if len(alive) == 0 {
			break
		}
	}
	return len(doomed)
}

// family returns the processes that are marked or known, and their kin, but
// never this process or its ancestors.
func family(all []process, known map[int]bool) []int {
	parents := map[int]int{}
	for _, p := range all {
		parents[p.pid] = p.parent
	}
	spared := map[int]bool{}
	for pid := os.Getpid(); !spared[pid]; pid = parents[pid] {
		spared[pid] = true
	}
	var pids []int
	in := map[int]bool{}
	for grew := true; grew; {
		grew = false
		for _, p := range all {
			if !in[p.pid] && !spared[p.pid] && (p.marked || known[p.pid] || in[p.parent] || in[p.group]) {
				in[p.pid], grew = true, true
				pids = append(pids, p.pid)
			}
		}
	}
	return pids
}

// listPS lists the live processes where there is no /proc.
func listPS(mark string) []process {
	args := []string{"axeww"}
	if runtime.GOOS == "darwin" {
		args = []string{"-axwwE"}
	}
	// If ps fails there is nothing to go by, and so nothing to end.
	out, _ := exec.Command("/bin/ps", append(args, "-o", "pid=,ppid=,pgid=,stat=,command=")...).Output()
	var all []process
	for line := range strings.Lines(string(out)) {
		f := strings.Fields(line)
		if len(f) < 5 || f[3][0] == 'Z' {
			continue
		}
		if p := (process{number(f[0]), number(f[1]), number(f[2]), hasMark(f[4:], mark)}); p.pid > 0 {
			all = append(all, p)
		}
	}
	return all
}

func hasMark(env []string, mark string) bool {
	for _, kv := range env {
		if strings.HasPrefix(kv, marksVar+"=") && strings.Contains(kv, mark) {
			return true
		}
	}
	return false
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

// DescendsFrom reports whether the process pid is an ancestor of this one.
func DescendsFrom(pid int) bool {
	parents := map[int]int{}
	for _, p := range list("", true) {
		parents[p.pid] = p.parent
	}
	for at, steps := os.Getppid(), 0; at > 0 && steps <= len(parents); at, steps = parents[at], steps+1 {
		if at == pid {
			return true
		}
	}
	return false
}
