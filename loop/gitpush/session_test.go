package gitpush_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestASideBranchIsNeitherPushedNorPulled(t *testing.T) {
	r := newRig(t)
	r.Branch = "main"
	r.git("switch", "-c", "side")
	r.commit("draft", "1")
	r.personPushes("main", "theirs", "1")
	failure := r.pushFails("is on the branch side", "switch main")
	testenv.Equal(t, "reason", failure.Reason, boucle.ReasonBranch)
	testenv.Contains(t, r.pull(), "is on the branch side")
	testenv.Absent(t, r.Dir, "theirs")
	testenv.Must(t, r.Check(t.Context()))
}

func TestReadOnlyFoldersThatVerifyLeavesStopNothing(t *testing.T) {
	if os.Getuid() == 0 {
		runAsNobody(t)
		return
	}
	r := newRig(t)
	outside := filepath.Join(testenv.Dir(t), "outside")
	testenv.Must(t, os.Mkdir(outside, 0o500))
	r.Verify = []string{"mkdir -p m/n && touch m/n/f && ln -s " + outside + " m/link && chmod 0 m/n && chmod 500 m ."}
	for _, content := range []string{"2", "3"} {
		r.commit("a", content)
		r.pushSends()
	}
	info, err := os.Stat(outside)
	testenv.Must(t, err)
	testenv.Equal(t, "the mode of what a link led to", info.Mode().Perm(), 0o500)
}

// runAsNobody runs the test again in a process to which permissions apply.
func runAsNobody(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	dir, err := os.MkdirTemp("/tmp", "boucle-nobody")
	testenv.Must(t, err)
	defer os.RemoveAll(dir)
	testenv.Must(t, os.Chmod(dir, 0o777))
	self, err := os.Executable()
	testenv.Must(t, err)
	program := filepath.Join(dir, "test")
	testenv.Must(t, exec.CommandContext(t.Context(), "install", "-m", "755", self, program).Run())

	cmd := exec.CommandContext(t.Context(), program, "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skipf("root cannot be dropped here: %v", err)
	}
	testenv.Contains(t, string(out), "--- PASS: "+t.Name())
}
