package proc

import (
	"os"
	"strings"
	"syscall"
)

// dieWithParent stops a model from working on, and billing, after kill -9.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// list returns the live processes. Unless always is set, it spares itself
// the details and returns nothing when none of them is marked.
func list(mark string, always bool) []process {
	pids := pids()
	marked := map[string]bool{}
	for _, pid := range pids {
		if hasMark(strings.Split(read(pid, "environ"), "\x00"), mark) {
			marked[pid] = true
		}
	}
	if len(marked) == 0 && !always {
		return nil
	}
	var all []process
	for _, pid := range pids {
		stat := read(pid, "stat")
		if f := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(f) > 2 && f[0] != "Z" {
			all = append(all, process{number(pid), number(f[1]), number(f[2]), marked[pid]})
		}
	}
	return all
}

// GitRunning reports whether a git process may be at work under dir.
func GitRunning(dir string) bool {
	for _, pid := range pids() {
		if read(pid, "comm") != "git\n" {
			continue
		}
		if cwd, err := os.Readlink("/proc/" + pid + "/cwd"); err == nil && strings.HasPrefix(cwd+"/", dir+"/") {
			return true
		}
	}
	return false
}

func pids() []string {
	entries, _ := os.ReadDir("/proc")
	var pids []string
	for _, e := range entries {
		if c := e.Name()[0]; '0' < c && c <= '9' {
			pids = append(pids, e.Name())
		}
	}
	return pids
}

// read returns "" for a process that has gone or is someone else's.
func read(pid, file string) string {
	data, _ := os.ReadFile("/proc/" + pid + "/" + file)
	return string(data)
}
