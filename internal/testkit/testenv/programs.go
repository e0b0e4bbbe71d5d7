package testenv

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var built struct {
	sync.Mutex
	paths map[string]string
}

// Build returns the path of a program of this module's, such as "cmd/boucle".
// It is built once, in the scratch home.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.paths == nil {
		built.paths = map[string]string{}
	}
	if built.paths[pkg] == "" {
		path := filepath.Join(os.Getenv("HOME"), "bin", filepath.Base(pkg))
		Go(t, Root(), "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./"+pkg)
		built.paths[pkg] = path
	}
	return built.paths[pkg]
}

// Isolated lets a test go on only if it has no network but loopback. See Missing.
func Isolated(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		Missing(t, "a network namespace with only loopback")
	}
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

// Alive reports whether the process whose id is in a file still runs.
func Alive(t testing.TB, pidFile string) bool {
	t.Helper()
	pid := strings.TrimSpace(Read(t, pidFile))
	_, err := strconv.Atoi(pid)
	Must(t, err)
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return !bytes.Contains(stat, []byte(") Z "))
	}
	out, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(out) > 0 && out[0] != 'Z'
}

// FreePort returns a loopback address that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer ln.Close()
	return ln.Addr().String()
}

// GoEnv returns the variables with which a child's go command finds the user's
// own caches, and needs no network.
func GoEnv(t testing.TB) []string {
	t.Helper()
	dirs := strings.Split(Go(t, Root(), "env", "GOCACHE", "GOMODCACHE"), "\n")
	return []string{"GOCACHE=" + dirs[0], "GOMODCACHE=" + dirs[1], "GOPROXY=off"}
}
