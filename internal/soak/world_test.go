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
	"strings"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/standin"
	"github.com/boucle-go/boucle/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const config = `
[llm]
fallback = ["opus"]
pass_env = ["SOAK_DIR"]
[consult]
models = ["haiku"]
[budget]
iteration_usd = 1
daily_usd = 1000
[security]
screen_model = "haiku"
[credentials]
github = {type = "github-app", app_id = 7, private_key_file = %[1]q}
secret = {type = "env", name = "LINEAR_SECRET"}
linear = {type = "linear-oauth", client_id = "client-id", client_secret_credential = "secret", token_url = "%[2]s/oauth/token"}
late = {type = "env", name = "LATE_API_KEY"}
inbox = {type = "env", name = "INBOX"}
[[repos]]
url = %[3]q
credential = "github"
verify = ["! test -e broken"]
[[repos]]
url = %[4]q
path = "../site"
edit = true
credential = "github"
strategy = "pull-request"
[alerts.webhook]
credential = "inbox"
[linear]
credential = "linear"
api_url = %[2]q
[late]
credential = "late"
api_url = %[5]q
accounts = {twitter = "A"}
`

// A world is an agent with every feature on, its services and its person.
type world struct {
	t      *testing.T
	binary string
	env    []string
	// disk holds the agent and its home. outside holds the model's notes.
	disk, dir, outside string
	small              bool

	hub    *standin.GitHub
	linear *standin.Linear
	late   *standin.Late
	inbox  *standin.Inbox

	clone             string
	pushed, questions []string
	// alarmed says that the last news that the person had was of a failure.
	alarmed  bool
	failures int

	counts     map[string]int
	violations map[string][]string
}

func newWorld(t *testing.T, binary string) *world {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	w := &world{
		t: t, binary: binary, disk: testenv.Dir(t), outside: testenv.Dir(t), clone: testenv.Dir(t),
		hub: standin.NewGitHub(t), linear: standin.NewLinear(t), late: standin.NewLate(t), inbox: standin.NewInbox(t),
		counts: map[string]int{}, violations: map[string][]string{},
	}
	// Only in a user namespace, whose mounts end with it.
	if strings.Fields(testenv.Read(t, "/proc/self/uid_map"))[2] == "1" && exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", 50+*iterations/3), "soak", w.disk).Run() == nil {
		w.small = true
		t.Cleanup(func() { testenv.Must(t, exec.Command("umount", "-l", w.disk).Run()) })
	} else if os.Getenv("BOUCLE_TEST_ALL") != "" {
		t.Fatal("there is no mount namespace in which to make a disk to fill")
	}
	t.Cleanup(func() { w.killAll() })

	w.dir, w.late.KeepsDuplicates = w.disk+"/agent", true
	w.linear.AddIssue("Keep the lighthouse lit", "delegate", "agent")
	testenv.Write(t, w.disk, "site/index.html", "", "tmp/.keep", "")
	testenv.Write(t, w.dir, "boucle.toml", fmt.Sprintf(config, w.hub.KeyFile, w.linear.URL, w.hub.Repo("mind"), w.hub.Repo("site"), w.late.URL),
		"goals/goal.md", "Take notes.", "work/.keep", "", "context.d/weather", "echo Fog.", "hooks/post-commit", "true", "plugins/tide", "echo High.")
	for dir, name := range map[string]string{w.dir: "mind", w.disk + "/site": "site"} {
		for _, args := range [][]string{{"init"}, {"add", "-A"}, {"commit", "-m", "Start"}, {"push", w.hub.Dir(name), "main"}} {
			testenv.Git(t, dir, args...)
		}
	}
	testenv.Git(t, w.clone, "clone", w.hub.Dir("mind"), ".")
	w.env = []string{
		"HOME=" + w.disk + "/home", "TMPDIR=" + w.disk + "/tmp", "PATH=" + filepath.Dir(testenv.Build(t, "internal/soak/claude")) + ":" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "SOAK_DIR=" + w.outside, "LINEAR_SECRET=" + standin.LinearClientSecret, "LATE_API_KEY=" + standin.LateKey, "INBOX=" + w.inbox.URL + "/alerts",
	}
	return w
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.binary, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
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
