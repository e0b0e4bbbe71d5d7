package proc

import (
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxEnviron is the usual limit on the arguments and environment of a process.
const maxEnviron = 2 << 20

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

// How long [readEnviron] waits for a process to finish an exec.
const (
	execWaitAttempts = 1000
	execWaitInterval = time.Millisecond
)

// The indexes in what [readStat] returns. Each is 3 less than in proc_pid_stat(5).
const (
	statState     = 0
	statParent    = 1
	statGroup     = 2
	statStart     = 19
	statSize      = 20
	statCodeStart = 23
	statEnvStart  = 47
	statEnvEnd    = 48
)

// dieWithParent stops a model from working on, and billing, after kill -9.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// listProcesses returns the live processes. If none is marked, it saves the work
// of reading their details and returns nothing, unless evenIfNoneMarked is set.
func listProcesses(mark string, evenIfNoneMarked bool) []process {
	pids := listPIDs()
	marked := findMarked(pids, mark)
	if len(marked) == 0 && !evenIfNoneMarked {
		return nil
	}

	boot := bootTime()
	var all []process
	for _, pid := range pids {
		stat := readStat(pid)
		if len(stat) <= statStart || stat[statState] == "Z" {
			continue // it has gone, or is a zombie
		}
		all = append(all, process{
			pid:     parseNumber(pid),
			parent:  parseNumber(stat[statParent]),
			group:   parseNumber(stat[statGroup]),
			started: boot.Add(time.Duration(parseNumber(stat[statStart])) * clockTick),
			marked:  marked[pid],
		})
	}
	return all
}

// findMarked returns the set of those pids whose environment has mark.
func findMarked(pids []string, mark string) map[string]bool {
	if mark == noMark {
		return nil
	}
	marked := map[string]bool{}
	buf := make([]byte, maxEnviron)
	for _, pid := range pids {
		env := strings.Split(readEnviron(pid, buf), "\x00")
		if hasMark(env, mark) {
			marked[pid] = true
		}
	}
	return marked
}

// bootTime returns the time from which the start of a process is counted. It is not
// taken from /proc/uptime, which some containers replace with their own.
func bootTime() time.Time {
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // every kernel that Go runs on has it
	return time.Now().Add(-time.Duration(sinceBoot.Nano()))
}

// readStat returns the fields of a process's stat file from the third on. The
// second is its name in brackets, which may itself hold spaces and brackets.
func readStat(pid string) []string {
	stat := readProcFile(pid, "stat")
	afterName := stat[strings.LastIndexByte(stat, ')')+1:]
	return strings.Fields(afterName)
}

// readEnviron returns a process's environment, read through buf. It waits for a
// process that is in the middle of an exec, when it seems to have none.
func readEnviron(pid string, buf []byte) string {
	for range execWaitAttempts {
		fd, err := syscall.Open("/proc/"+pid+"/environ", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return "" // it has gone, or is someone else's
		}
		n, _ := syscall.Read(fd, buf) // once, since an exec would cut a second read short
		_ = syscall.Close(fd)
		if n > 0 {
			return string(buf[:n])
		}
		if !mayBeInExec(pid) {
			return ""
		}
		time.Sleep(execWaitInterval)
	}
	return ""
}

// mayBeInExec reports whether a process that showed no environment may yet show one.
func mayBeInExec(pid string) bool {
	stat := readStat(pid)
	if len(stat) <= statEnvEnd {
		return false // it has gone
	}
	if stat[statSize] == "0" {
		return false // it has no memory, as the kernel's threads have none
	}
	isLoaded := stat[statCodeStart] != "0"
	hasEnviron := stat[statEnvStart] != stat[statEnvEnd]
	return !isLoaded || hasEnviron
}

// GitRunning reports whether a git process may be at work under dir.
func GitRunning(dir string) bool {
	for _, pid := range listPIDs() {
		if readProcFile(pid, "comm") != "git\n" {
			continue
		}
		cwd, err := os.Readlink("/proc/" + pid + "/cwd")
		if err != nil {
			continue // it has gone, or is someone else's
		}
		if strings.HasPrefix(cwd+"/", dir+"/") {
			return true
		}
	}
	return false
}

// listPIDs returns the names of the processes' folders in /proc.
func listPIDs() []string {
	entries, _ := os.ReadDir("/proc") // without it there is nothing to go by
	var pids []string
	for _, entry := range entries {
		if first := entry.Name()[0]; '0' < first && first <= '9' {
			pids = append(pids, entry.Name())
		}
	}
	return pids
}

// readProcFile returns "" for a process that has gone or is someone else's.
func readProcFile(pid, name string) string {
	data, _ := os.ReadFile("/proc/" + pid + "/" + name)
	return string(data)
}
