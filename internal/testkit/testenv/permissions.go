package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// boundVar marks a process that RanWithoutRoot has started.
const boundVar = "TESTENV_BOUND_BY_PERMISSIONS"

// RanWithoutRoot is for a top-level test that needs the permissions of files to
// apply. As root, it runs the test again without root's right to ignore them, and
// returns true. The caller then has nothing left to do.
func RanWithoutRoot(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 || os.Getenv(boundVar) != "" {
		return false
	}
	self, err := os.Executable()
	Must(t, err)
	const rights = "-dac_override,-dac_read_search"
	cmd := exec.CommandContext(t.Context(), Program(t, "setpriv"), "--bounding-set="+rights, "--inh-caps="+rights,
		self, "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), boundVar+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	Contains(t, string(out), "--- PASS: "+t.Name())
	return true
}
