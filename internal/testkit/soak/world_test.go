package soak

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The agent's repositories on GitHub.
const (
	mindRepo = "mind" // the agent folder, which is pushed to main
	siteRepo = "site" // a second one, which gets pull requests
	appRepo  = "app"  // a third, in which each task gets a branch
)

// A world is an agent with every feature on, its services and its person.
//
// It also keeps what the test has seen so far. Only the test's goroutine changes
// it, and it lives outside the agent's processes, so no fault can touch it.
type world struct {
	t          *testing.T
	binary     string
	iterations int

	disk     string // holds the next three, and is what a full disk fills
	agentDir string
	siteDir  string
	home     string
	outside  string // holds the files through which the test and its programs talk

	smallDisk     bool // disk is a mount that is small enough to fill
	hasBubblewrap bool

	personEnv []string // the environment of the person's commands
	cronEnv   []string // the environment of the next two
	job       string   // the shell command that runs an iteration
	watchdog  string   // the shell command that checks on it

	github   *standin.GitHub
	telegram *standin.Telegram
	linear   *standin.Linear
	late     *standin.Late
	webhook  *standin.Inbox
	pings    *standin.Inbox
	mail     *testenv.Mailpit // nil without mailpit

	person person
	talk   talk
	alarms alarms

	// last is the record of the latest iteration that ended.
	last boucle.Record
	// printed has the record of each run that ended. The log lacks those that met a full disk.
	printed []boucle.Record
	// unsettled says that a run was killed or met a full disk, and none has recovered since.
	unsettled bool
	// waitsForPerson says that a fault may have left something that only the person can fix.
	waitsForPerson bool
	// roundsLeft says, by name, for how many more rounds each fault lasts.
	roundsLeft map[string]int
	// counts tallies what happened, under the names that the report prints.
	counts     map[string]int
	violations map[promise][]string
}

// newWorld sets up an agent that binary is to run for that many iterations.
func newWorld(t *testing.T, binary string, iterations int) *world {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	disk := testenv.Dir(t)
	w := &world{
		t:          t,
		binary:     binary,
		iterations: iterations,
		disk:       disk,
		agentDir:   disk + "/agent",
		siteDir:    disk + "/site",
		home:       disk + "/home",
		outside:    testenv.Dir(t, NotesFile, "", alertsFile, "", crontabFile, ""),
		github:     standin.NewGitHub(t),
		linear:     standin.NewLinear(t),
		telegram:   standin.NewTelegram(t),
		late:       standin.NewLate(t),
		webhook:    standin.NewInbox(t),
		pings:      standin.NewInbox(t),
		person:     person{clone: testenv.Dir(t)},
		talk:       newTalk(),
		alarms:     alarms{behindWebhook: map[string]int{}},
		roundsLeft: map[string]int{},
		counts:     map[string]int{},
		violations: map[promise][]string{},
	}
	w.mountSmallDisk()
	t.Cleanup(func() { w.killAll() })

	w.late.KeepsDuplicates = true // so that a post that is sent twice shows
	w.person.issue = w.linear.AddIssue("Keep the lighthouse lit", "delegate", "agent")
	w.makeAgent()
	w.schedule(w.makePrograms())
	return w
}

// personCommand prepares a boucle command as the person would give it.
func (w *world) personCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(w.binary, args...)
	cmd.Dir = w.agentDir
	cmd.Env = w.personEnv
	return cmd
}

// cronCommand prepares a shell command as cron would start it.
func (w *world) cronCommand(command string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Dir = w.home
	cmd.Env = w.cronEnv
	return cmd
}

// killAll kills every process that descends from the agent, and returns their
// command lines. It knows them by their HOME, which is this world's own.
func (w *world) killAll() []string {
	homeVar := []byte("HOME=" + w.home + "\x00")
	processes, err := filepath.Glob("/proc/[0-9]*")
	testenv.Must(w.t, err)

	var killed []string
	for _, process := range processes {
		env, err := os.ReadFile(process + "/environ")
		if err != nil {
			continue // it has ended, or is another user's
		}
		if !bytes.Contains(env, homeVar) {
			continue
		}
		pid, err := strconv.Atoi(filepath.Base(process))
		testenv.Must(w.t, err)
		commandLine, _ := os.ReadFile(process + "/cmdline") // only for the report
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			continue // it has just ended
		}
		killed = append(killed, string(commandLine))
	}
	return killed
}

// useSandbox says whether the model and the checks run in bubblewrap from now on.
func (w *world) useSandbox(on bool) {
	testenv.Must(w.t, os.RemoveAll(filepath.Join(w.outside, sandboxedFile)))
	if on && w.hasBubblewrap {
		testenv.Write(w.t, w.outside, sandboxedFile, "")
		w.counts["in bubblewrap"]++
	}
}
