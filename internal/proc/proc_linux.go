package proc

import (
	"os"
	"strings"
	"syscall"
	"time"
)

// maxEnviron is the usual limit on the arguments and environment of a process.
const maxEnviron = 2 << 20

// dieWithParent stops a model from working on, and billing, after kill -9.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// list returns the live processes. Unless always is set, it spares itself
// the details and returns nothing when none of them is marked.
func list(mark string, always bool) []process {
	pids := pids()
	marked, buf := map[string]bool{}, make([]byte, maxEnviron)
	for _, pid := range pids {
		if hasMark(strings.Split(environ(pid, buf), "\x00"), mark) {
			marked[pid] = true
		}
	}
	if len(marked) == 0 && !always {
		return nil
	}
	var all []process
	for _, pid := range pids {
		if f := stat(pid); len(f) > 2 && f[0] != "Z" {
			all = append(all, process{number(pid), number(f[1]), number(f[2]), marked[pid]})
		}
	}
	return all
}

// stat returns the fields of a process's stat file from the third on.
func stat(pid string) []string {
	s := read(pid, "stat")
	return strings.Fields(s[strings.LastIndexByte(s, ')')+1:])
}

// environ waits for a process that is in the middle of an exec, when it seems
// to have no environment.
func environ(pid string, buf []byte) string {
	const size, codeStart, envStart, envEnd = 20, 23, 47, 48
	for range 1000 {
		fd, err := syscall.Open("/proc/"+pid+"/environ", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		n, _ := syscall.Read(fd, buf) // once, since an exec would cut a second read short
		_ = syscall.Close(fd)
		if n > 0 {
			return string(buf[:n])
		}
		if f := stat(pid); len(f) <= envEnd || f[size] == "0" || f[codeStart] != "0" && f[envEnd] == f[envStart] {
			break // it has gone, is the kernel's, or really has none
		}
		time.Sleep(time.Millisecond)
	}
	return ""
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
