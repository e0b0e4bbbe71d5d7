package alert_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// firstReleaseFlag is the flag that the first release set, as an empty file.
const firstReleaseFlag = ".boucle-failures.json.tmp"

// breakState puts a file where the state folder belongs, so that nothing can be
// saved there, even by root. The function that it returns takes the file away.
func breakState(t *testing.T, r *agenttest.Rig) func() {
	t.Helper()
	stateDir := r.Open().Config.StateDir
	testenv.Must(t, os.RemoveAll(stateDir))
	testenv.Write(t, filepath.Dir(stateDir), filepath.Base(stateDir), "in the way")
	return func() { testenv.Must(t, os.Remove(stateDir)) }
}

func TestStateThatCannotBeSavedAlertsOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	fixState := breakState(t, r)
	r.Run("failed state")
	r.Run("failed state")
	r.Alerted("failing (state)", "disk space")
	testenv.Equal(t, "the flag's content", testenv.Read(t, r.Dir, layout.StateAlertFile), "")
	testenv.Absent(t, r.Dir, firstReleaseFlag)

	fixState()
	r.Run("ok")
	r.Alerted("recovered")
	testenv.Absent(t, r.Dir, layout.StateAlertFile)
	testenv.Lacks(t, r.Git("log", "--name-only"), layout.StateAlertFile)
}

func TestThePingFailsWhileFailuresCannotBeCounted(t *testing.T) {
	t.Parallel()
	checks := standin.NewInbox(t)
	r := agenttest.New(t, "[alerts]\nping_credential = 'ping'"+agenttest.Secret(t, "ping", checks.URL+"/uuid"))
	step := failingStep
	step.Do = func(context.Context, boucle.Request) error {
		return os.MkdirAll(filepath.Join(r.Open().Config.StateDir, layout.FailuresKey+".json", "in the way"), 0o700)
	}
	r.Run("failed model", step)
	testenv.Equal(t, "the ping", checks.Take()[0].Path, "/uuid/fail")
}

func TestAnAnnouncementGoesOutThoughTheLogHasNoRoomForIt(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	testenv.Write(t, r.Dir, layout.StateAlertFile, "") // the person has been told of the disk
	step := agenttest.Writes("lamp.txt", "Lit")
	step.Do = func(ctx context.Context, _ boucle.Request) error {
		boucle.FromContext(ctx).Announce(boucle.Announcement{Subject: "the lamp is lit", Text: "Have a look."})
		return os.MkdirAll(filepath.Join(r.Open().Config.StateDir, layout.AlertsKey+".json", "in the way"), 0o700)
	}
	r.Run("ok", step)
	r.Alerted("the lamp is lit", "Have a look.")
}

func TestTheFirstReleasesFlagCountsOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	fixState := breakState(t, r)
	testenv.Write(t, r.Dir, firstReleaseFlag, "")
	r.Run("failed state")
	r.Alerted()

	fixState()
	r.Run("ok")
	r.Alerted("recovered")
	testenv.Absent(t, r.Dir, firstReleaseFlag)
	r.Run("ok")
	r.Alerted()
}

func TestUnsavableStateIsAlertedAgainAfterADay(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "")
		breakState(t, r)
		testenv.Write(t, r.Dir, firstReleaseFlag, "")

		time.Sleep(overADay)
		r.Run("failed state")
		r.Alerted("failing (state)")
		testenv.Equal(t, "the flag's content", testenv.Read(t, r.Dir, layout.StateAlertFile), "")
		testenv.Absent(t, r.Dir, firstReleaseFlag)
	})
}

func TestAHalfWrittenFailuresFileIsNoFlag(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	for file, content := range map[string]string{layout.FailuresTempFile: "", firstReleaseFlag: `{"consecutive_fail`} {
		testenv.Write(t, r.Dir, file, content)
		r.Run("ok")
		r.Alerted()
		testenv.Absent(t, r.Dir, file)
	}
}

func TestTheAlertersFilesAreNotWrittenThroughLinks(t *testing.T) {
	t.Parallel()
	elsewhere := filepath.Join(testenv.Dir(t, "notes", "mine"), "notes")
	r := agenttest.New(t, "")
	link := func(name string) { testenv.Must(t, os.Symlink(elsewhere, filepath.Join(r.Dir, name))) }

	fixState := breakState(t, r)
	link(layout.StateAlertFile)
	r.Run("failed state")
	r.Alerted("failing (state)")

	fixState()
	link(layout.FailuresTempFile)
	r.Run("failed model", failingStep)
	testenv.Contains(t, testenv.Read(t, r.Dir, failuresFile), "the lamp broke")
	testenv.Equal(t, "the file elsewhere", testenv.Read(t, elsewhere), "mine")
}
