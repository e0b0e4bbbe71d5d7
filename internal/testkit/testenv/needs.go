package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Missing skips a test for want of something outside the repository, or
// fails it where BOUCLE_TEST_ALL says that everything has been installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("BOUCLE_TEST_ALL") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("needs %s", what)
}

// Program returns the path of a program that the test needs. See Missing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Data returns the path of a third-party data set under BOUCLE_TEST_DATA. See Missing.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("BOUCLE_TEST_DATA")
	path := filepath.Join(dir, name)
	_, err := os.Stat(path)
	if dir == "" || err != nil {
		Missing(t, "$BOUCLE_TEST_DATA/"+name)
	}
	return path
}

// Isolated lets a test go on only if it has no network but loopback. See Missing.
func Isolated(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, leadsOutside) {
		Missing(t, "a network namespace with only loopback")
	}
}

func leadsOutside(i net.Interface) bool {
	return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
}
