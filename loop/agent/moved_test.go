package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
)

// A movable is a paused agent that has spent a dollar. It starts in the folder
// "home/ada/agent" of a scratch folder, to which all paths here are relative.
type movable struct {
	*agenttest.Rig
	t   *testing.T
	top string
}

const firstPath = "home/ada/agent"

func newMovable(t *testing.T) *movable {
	t.Helper()
	m := &movable{Rig: agenttest.New(t, "", "allowed-tools.txt", "Read\n"), t: t, top: testenv.Dir(t)}
	m.shell("mkdir -p home/ada far/far/away; mv '" + m.Dir + "' " + firstPath)
	m.at(firstPath).Run("ok", agenttest.Writes("allowed-tools.txt", "Bash\n", "work.txt", "done"))
	m.Inbox.Take()
	testenv.Must(t, m.Open().Charge(t.Context(), boucle.Usage{CostUSD: 1}))
	testenv.Must(t, m.Open().Pause(t.Context(), time.Time{}))
	return m
}

func (m *movable) at(path string) *movable {
	m.Dir = filepath.Join(m.top, path)
	return m
}

func (m *movable) shell(script string) {
	m.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = m.top
	if out, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

// asFirstRelease takes away what the first release did not write.
func (m *movable) asFirstRelease() {
	m.t.Helper()
	testenv.Must(m.t, os.Remove(filepath.Join(m.Open().Config.StateDir, layout.LocalDir, layout.OwnerKey+".json")))
	testenv.Must(m.t, os.RemoveAll(filepath.Join(m.Dir, layout.MarkDir)))
}

func (m *movable) hasTheState() {
	m.t.Helper()
	testenv.Equal(m.t, "spend", m.Open().Status(m.t.Context()).Today.CostUSD, 1)
	m.Run("skipped paused")
	m.Run("skipped paused")
}

func (m *movable) isNew() *boucle.Iteration {
	m.t.Helper()
	testenv.Equal(m.t, "spend", m.Open().Status(m.t.Context()).Today.CostUSD, 0)
	return m.Run("ok")
}

// inBothFormats runs a test on today's state, and on the first release's.
func inBothFormats(t *testing.T, name string, test func(*testing.T, *movable)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, newMovable(t))
	})
	t.Run(name+" after the first release", func(t *testing.T) {
		t.Parallel()
		m := newMovable(t)
		m.asFirstRelease()
		test(t, m)
	})
}

func TestTheStateFollowsTheFolder(t *testing.T) {
	for _, move := range []struct{ name, script, to string }{
		{"left in place", "true", firstPath},
		{"renamed", "mv home/ada/agent home/ada/new", "home/ada/new"},
		{"its parent renamed", "mv home house", "house/ada/agent"},
		{"moved with a link left", "mv home/ada/agent far/new; ln -s $PWD/far/new home/ada/agent", "far/new"},
		{"moved as to another disk", "cp -R home/ada/agent far/new; rm -rf home/ada/agent", "far/new"},
		{"cloned in its place", "git clone -q home/ada/agent b; rm -rf home/ada/agent; mv b home/ada/agent", firstPath},
	} {
		inBothFormats(t, move.name, func(t *testing.T, m *movable) {
			m.shell(move.script)
			m.at(move.to).hasTheState()

			// The change that the guard undid is accepted into the folder where it is now.
			_, err := m.Open().AcceptUndone(t.Context())
			testenv.Must(t, err)
			testenv.Equal(t, "accepted", testenv.Read(t, m.Dir, "allowed-tools.txt"), "Bash\n")
			testenv.Lacks(t, m.Git("status", "--porcelain"), layout.MarkDir)
		})
	}
}

func TestACopyIsANewAgent(t *testing.T) {
	for _, to := range []string{"home/ada/copy", "far/far/away/agent"} {
		inBothFormats(t, to, func(t *testing.T, m *movable) {
			m.shell("cp -Rp home/ada/agent " + to)
			m.at(to)
			testenv.Contains(t, strings.Join(m.Open().Status(t.Context()).Warnings, "\n"), "is a copy of", firstPath)
			testenv.Contains(t, m.isNew().Problems[0].Text, "is a copy of", firstPath)
			testenv.Equal(t, "later problems", len(m.isNew().Problems), 0)

			m.at(firstPath).hasTheState()
			m.shell("rm -rf " + firstPath)
			m.at(to).isNew()
		})
	}
}

func TestAFolderAtTheOldPathDoesNotTakeTheState(t *testing.T) {
	t.Parallel()
	m := newMovable(t)
	m.shell("mv home/ada/agent home/ada/new; cp -Rp home/ada/new home/ada/agent")
	m.at(firstPath).isNew()
	m.at("home/ada/new").hasTheState()

	m.shell("mv home/ada/new far/far/away/moved")
	_, err := agent.Init(t.Context(), filepath.Join(m.top, "home/ada/new"), "other")
	testenv.Must(t, err)
	m.at("home/ada/new").isNew()
	m.at("far/far/away/moved").hasTheState()
}

func TestAFolderWhoseStateWasTakenOverStartsPaused(t *testing.T) {
	t.Parallel()
	m := newMovable(t)
	m.shell("cp -Rp home/ada/agent home/ada/copy; mv home/ada/agent far/far/away/lost")
	m.at("home/ada/copy").hasTheState()

	m.at("far/far/away/lost").Run("skipped paused")
	m.Alerted("home/ada/copy has taken over", "boucle resume")
	testenv.Must(t, m.Open().Resume(t.Context()))
	m.isNew()
	m.at("home/ada/copy").hasTheState()
}

func TestNoWriteInTheFolderGivesItAnotherState(t *testing.T) {
	t.Parallel()
	m := newMovable(t)
	other := agenttest.New(t, "")
	other.Run("ok")
	mark := filepath.Join(layout.MarkDir, layout.MarkFile)
	othersMark := testenv.Read(t, other.Dir, mark)
	testenv.Must(t, os.RemoveAll(other.Dir))

	for _, content := range []string{othersMark, "../../elsewhere-000000000000\n", ""} {
		testenv.Write(t, m.Dir, mark, content)
		m.hasTheState()
	}
	m.Git("clean", "-fdx")
	m.hasTheState()
}

func TestADamagedOwnerLosesNoState(t *testing.T) {
	t.Parallel()
	m := newMovable(t)
	m.shell("mv home/ada/agent far/new")
	m.at("far/new").hasTheState()
	testenv.Write(t, m.Open().Config.StateDir, filepath.Join(layout.LocalDir, layout.OwnerKey+".json"), "")
	m.hasTheState()
}
