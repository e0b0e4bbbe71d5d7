package proc

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

// The timing of a sweep.
const (
	sweepInterval  = 10 * time.Millisecond
	sweepKillAfter = gracePeriod / 2
	sweepLimit     = 2 * gracePeriod
)

// noMark is what to ask a list for, if it does not matter which processes are marked.
const noMark = ""

// A process is a live process, as the system lists it.
type process struct {
	pid     int
	parent  int
	group   int
	started time.Time
	marked  bool // it carries the mark that was asked for
}

// Sweep ends every other process that carries mark, and the children and
// group members of those. It returns how many there were.
//
// Each gets SIGTERM once, and SIGKILL if it lingers. The processes are listed
// again and again, since one may start another while it is being ended.
func Sweep(mark string) int { return sweep(mark, nil) }

// sweep is [Sweep], for which the members of groups count as marked too.
func sweep(mark string, groups []group) int {
	found := map[int]bool{}
	start := time.Now()
	for time.Since(start) < sweepLimit {
		// An unmarked process that has been found may outlive the marked ones.
		evenIfNoneMarked := len(found)+len(groups) > 0
		alive := family(markMembers(listProcesses(mark, evenIfNoneMarked), groups), found)
		if len(alive) == 0 {
			break
		}
		for _, pid := range alive {
			if time.Since(start) > sweepKillAfter {
				signal(pid, syscall.SIGKILL)
			} else if !found[pid] {
				signal(pid, syscall.SIGTERM)
			}
			found[pid] = true
		}
		time.Sleep(sweepInterval)
	}
	return len(found)
}

// family returns the processes that are marked or known, with their descendants
// and the members of their groups. It never returns this process or its ancestors.
func family(all []process, known map[int]bool) []int {
	spared := ancestors(all)
	spared[os.Getpid()] = true

	var pids []int
	isMember := map[int]bool{}
	// A child may be listed before its parent, so go on until a pass adds nothing.
	for {
		before := len(pids)
		for _, p := range all {
			if isMember[p.pid] || spared[p.pid] {
				continue
			}
			if p.marked || known[p.pid] || isMember[p.parent] || isMember[p.group] {
				isMember[p.pid] = true
				pids = append(pids, p.pid)
			}
		}
		if len(pids) == before {
			return pids
		}
	}
}

// ancestors returns the set of this process's ancestors.
func ancestors(all []process) map[int]bool {
	parentOf := map[int]int{}
	for _, p := range all {
		parentOf[p.pid] = p.parent
	}
	// The list is not made in one instant, so with reused PIDs it may hold a cycle.
	set := map[int]bool{}
	for pid := os.Getppid(); pid > 0 && !set[pid]; pid = parentOf[pid] {
		set[pid] = true
	}
	return set
}

// DescendsFrom reports whether the process pid is an ancestor of this one.
func DescendsFrom(pid int) bool {
	const evenIfNoneMarked = true
	return ancestors(listProcesses(noMark, evenIfNoneMarked))[pid]
}

// parseNumber returns 0 for text that is no number.
func parseNumber(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
