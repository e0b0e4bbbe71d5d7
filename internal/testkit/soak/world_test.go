package soak

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A world is an agent with every feature on, its services and its person.
type world struct {
	t      *testing.T
	binary string
	// env is the person's, and cronEnv the scheduler's, for its two commands.
	env, cronEnv  []string
	job, watchdog string
	// disk holds the agent and its home. outside holds the model's notes.
	disk, dir, outside string
	// small says that the disk can be filled.
	small, bubblewrap bool

	hub          *standin.GitHub
	linear       *standin.Linear
	late         *standin.Late
	inbox, pings *standin.Inbox
	mail         *testenv.Mailpit

	clone             string
	pushed, questions []string
	// alarmed says that the last news that the person had was of a failure.
	alarmed  bool
	failures int
	// behind is the webhook's count of alerts less each other channel's.
	behind map[string]int

	counts     map[string]int
	violations map[string][]string
}

func newWorld(t *testing.T, binary string) *world {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	w := &world{
		t: t, binary: binary, disk: testenv.Dir(t), outside: testenv.Dir(t), clone: testenv.Dir(t),
		hub: standin.NewGitHub(t), linear: standin.NewLinear(t), late: standin.NewLate(t), inbox: standin.NewInbox(t), pings: standin.NewInbox(t),
		behind: map[string]int{}, counts: map[string]int{}, violations: map[string][]string{},
	}
	w.makeDisk()
	t.Cleanup(func() { w.killAll() })

	w.dir, w.late.KeepsDuplicates = w.disk+"/agent", true
	w.linear.AddIssue("Keep the lighthouse lit", "delegate", "agent")
	w.makeAgent()
	w.schedule(w.makePrograms())
	return w
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.binary, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// cron starts a command as that would.
func (w *world) cron(command string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Dir, cmd.Env = w.disk+"/home", w.cronEnv
	return cmd
}

func (w *world) violate(promise, format string, args ...any) {
	w.violations[promise] = append(w.violations[promise], fmt.Sprintf("after %d starts: ", w.counts["starts"])+fmt.Sprintf(format, args...))
	if *iterations > 200 && !*mutate { // a long soak says so at once
		w.t.Log(promise, w.violations[promise][len(w.violations[promise])-1])
	}
}

// killAll kills every process that descends from the agent, and names them.
func (w *world) killAll() (names []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); bytes.Contains(env, []byte("HOME="+w.disk+"/home\x00")) {
			name, _ := os.ReadFile(filepath.Dir(file) + "/cmdline")
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				names = append(names, string(name))
			}
		}
	}
	return names
}

func (w *world) fillDisk() {
	if f, err := os.Create(w.disk + "/filler"); err == nil {
		for size := 8 << 20; size > 0 && w.small; size /= 16 {
			for block, err := make([]byte, size), error(nil); err == nil; {
				_, err = f.Write(block)
			}
		}
		f.Close()
	}
}

func (w *world) ask() {
	w.questions = append(w.questions, w.linear.AddComment("BOU-1", "", "ada", fmt.Sprint("Question ", len(w.questions)), 0))
}

// push moves the remote, as a person does.
func (w *world) push() {
	name := fmt.Sprintf("person-%d-end", len(w.pushed))
	w.hub.Do(func() {
		testenv.Git(w.t, w.clone, "fetch")
		testenv.Git(w.t, w.clone, "reset", "--hard", "origin/main")
		testenv.Write(w.t, w.clone, "work/"+name, name)
		testenv.Git(w.t, w.clone, "add", "-A")
		testenv.Git(w.t, w.clone, "commit", "-m", name)
		testenv.Git(w.t, w.clone, "push")
	})
	w.pushed = append(w.pushed, name)
}

// review approves the posts that wait, and merges the pull request in that way.
func (w *world) review(how string) {
	out, err := w.command("actions", "list", "--json").Output()
	var actions []struct{ ID, State string }
	if err = cmp.Or(err, json.Unmarshal(out, &actions)); err != nil {
		w.violate("recovery", "actions list: %v", err)
	}
	for _, a := range actions {
		if a.State == "waiting" {
			testenv.Must(w.t, w.command("actions", "approve", a.ID).Run())
		}
	}
	open := 0
	w.hub.Do(func() { open = 1 + slices.IndexFunc(w.hub.Pulls, func(p *standin.Pull) bool { return !p.Closed }) })
	if open > 0 {
		w.hub.Close(open, how)
	}
}

// confine says whether the model and the checks run in bubblewrap from now on.
func (w *world) confine(on bool) {
	if _ = os.Remove(w.outside + "/sandboxed"); on && w.bubblewrap {
		testenv.Write(w.t, w.outside, "sandboxed", "")
		w.counts["in bubblewrap"]++
	}
}
