package proc

import (
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// This is how macOS finds leftovers, so it is tested wherever there is a ps.
func TestPSFindsAMarkedProcessAndItsKin(t *testing.T) {
	testenv.Program(t, "/bin/ps")
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", "env -i sleep 60 & echo $! > child; wait")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, marked(t.Context(), nil, dir), &syscall.SysProcAttr{Setsid: true}
	testenv.Must(t, cmd.Start())
	testenv.Eventually(t, "the child", func() bool { return testenv.Read(t, dir, "child") != "" })

	found := family(listPS(","+dir+","), nil)
	testenv.Equal(t, "found", len(found) == 2 && slices.Contains(found, cmd.Process.Pid), true)
	testenv.Equal(t, "found under another mark", len(family(listPS(",other,"), nil)), 0)
	testenv.Equal(t, "ended", Sweep(dir), 2)
	testenv.Equal(t, "the child is alive", testenv.Alive(t, dir+"/child"), false)
	testenv.Fails(t, cmd.Wait())
}

// A process that does nothing but exec spends much of its time with no visible environment.
func TestAProcessIsFoundInTheMiddleOfAnExec(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this is about /proc")
	}
	const script = `exec sh -c "$0" "$0"`
	mark := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, script)
	cmd.Env = marked(t.Context(), nil, mark)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	missed := 0
	for range 200 {
		if len(family(list(","+mark+",", false), nil)) == 0 {
			missed++
		}
	}
	testenv.Equal(t, "missed", missed, 0)
}
