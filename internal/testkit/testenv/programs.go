package testenv

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Go runs the go command in dir, with the user's own caches, and returns its output.
func Go(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = realEnv
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// builtPrograms holds the path of each program that Build has made, by package.
// The lock is held during a build, so that parallel tests share one.
var (
	buildLock     sync.Mutex
	builtPrograms = map[string]string{}
)

// Build returns the path of a program of this module's, such as "cmd/boucle".
// It is built once, in the scratch home.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	buildLock.Lock()
	defer buildLock.Unlock()
	if path, ok := builtPrograms[pkg]; ok {
		return path
	}
	path := filepath.Join(os.Getenv("HOME"), "bin", filepath.Base(pkg))
	Go(t, Root(), "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./"+pkg)
	builtPrograms[pkg] = path
	return path
}

// Script writes an executable shell script, and returns its path.
func Script(t testing.TB, dir, name, body string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// A child writes it: a descriptor of ours could be inherited by a parallel
	// test's fork, and running the script would then fail as "text file busy".
	cmd := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, path)
	cmd.Stdin = strings.NewReader("#!/bin/sh\n" + body + "\n")
	Must(t, cmd.Run())
	return path
}

// Alive reports whether the process whose id is in a file still runs. A zombie,
// whose state is Z, does not.
func Alive(t testing.TB, pidFile string) bool {
	t.Helper()
	pid := strings.TrimSpace(Read(t, pidFile))
	_, err := strconv.Atoi(pid)
	Must(t, err)
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return !bytes.Contains(stat, []byte(") Z "))
	}
	// Either the process is gone, or the system has no /proc. For a process
	// that is gone, ps fails and prints nothing.
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

// FreePort returns a loopback address that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// GoEnv returns the variables with which a child's go command finds the user's
// own caches, and needs no network.
func GoEnv(t testing.TB) []string {
	t.Helper()
	dirs := strings.Split(Go(t, Root(), "env", "GOCACHE", "GOMODCACHE"), "\n")
	return []string{"GOCACHE=" + dirs[0], "GOMODCACHE=" + dirs[1], "GOPROXY=off"}
}
