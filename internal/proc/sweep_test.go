package proc

import (
	"os"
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
	mark := dir // it is unique
	cmd := exec.Command("sh", "-c", "env -i sleep 60 & echo $! > child; wait")
	cmd.Dir = dir
	cmd.Env = withMarks(t.Context(), nil, mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	testenv.Must(t, cmd.Start())
	testenv.Eventually(t, "the child", func() bool {
		return testenv.Exists(t, dir, "child") && testenv.Read(t, dir, "child") != ""
	})

	found := family(listWithPS(mark), nil)
	testenv.Equal(t, "found", len(found), 2)
	testenv.Equal(t, "the shell was found", slices.Contains(found, cmd.Process.Pid), true)
	testenv.Equal(t, "found under another mark", len(family(listWithPS("other"), nil)), 0)
	testenv.Equal(t, "ended", Sweep(mark), 2)
	testenv.Equal(t, "the child is alive", testenv.Alive(t, dir+"/child"), false)
	testenv.Fails(t, cmd.Wait())
}

// A process that does nothing but exec spends much of its time with no visible environment.
func TestAProcessIsFoundInTheMiddleOfAnExec(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this is about /proc")
	}
	const script = `exec sh -c "$0" "$0"`
	mark := t.TempDir() // it is unique
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, script)
	cmd.Env = withMarks(t.Context(), nil, mark)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	missed := 0
	for range 200 {
		if len(family(listProcesses(mark, false), nil)) == 0 {
			missed++
		}
	}
	testenv.Equal(t, "missed", missed, 0)
}

// The list is made up, and nothing is signalled.
func TestAFamilySparesThisProcessAndItsAncestors(t *testing.T) {
	const (
		grandparent = 1<<30 + iota // beyond any real PID
		sibling
		nephew
	)
	all := []process{
		{pid: nephew, parent: sibling},
		{pid: sibling, parent: os.Getppid(), marked: true},
		{pid: os.Getpid(), parent: os.Getppid(), marked: true},
		{pid: os.Getppid(), parent: grandparent, marked: true},
		{pid: grandparent, marked: true},
	}
	testenv.Equal(t, "the family", slices.Equal(family(all, nil), []int{sibling, nephew}), true)
}

func TestAProcessDescendsFromItsParentAndNotFromItself(t *testing.T) {
	testenv.Equal(t, "parent", DescendsFrom(os.Getppid()), true)
	testenv.Equal(t, "itself", DescendsFrom(os.Getpid()), false)
}
