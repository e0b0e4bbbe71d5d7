package proc

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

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

// The list is made up, and nothing is signalled.
func TestAStrangerThatGetsAGroupsIDIsSpared(t *testing.T) {
	const id = 1 << 30 // beyond any real PID
	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	recorded := []group{{ID: id, Started: noon, Seen: noon.Add(time.Minute)}}
	found := func(started time.Time) int {
		return len(family(markMembers([]process{{pid: id + 1, group: id, started: started}}, recorded), nil))
	}
	testenv.Equal(t, "a member whose leader has gone", found(noon.Add(time.Second)), 1)
	testenv.Equal(t, "a later stranger", found(noon.Add(time.Hour)), 0)
	testenv.Equal(t, "one under a clock that was set back", found(noon.Add(-time.Hour)), 0)
}

func TestPSAndTheKernelAgreeOnAStart(t *testing.T) {
	testenv.Program(t, "/bin/ps")
	testenv.Equal(t, "an age", parseAge("2-03:04:05"), 51*time.Hour+4*time.Minute+5*time.Second)
	startIn := func(all []process) time.Time {
		return all[slices.IndexFunc(all, func(p process) bool { return p.pid == os.Getpid() })].started
	}
	apart := startIn(listWithPS(noMark)).Sub(startIn(listProcesses(noMark, true))).Abs()
	testenv.Equal(t, "within the slack", apart < startSlack, true)
}
