package soak

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const config = `
[llm]
fallback = ["gpt-5", "gemini-2.5-pro"]
pass_env = ["SOAK_DIR"]
wrapper = ["sandbox", "{dir}"]
[mcp]
enable = true
[consult]
models = ["haiku", "gpt-5", "gemini-2.5-pro"]
[budget]
iteration_usd = 1
daily_usd = 1000
daily_tokens = 1000000000
[security]
screen_model = "haiku"
[credentials]
github = {type = "github-app", app_id = 7, private_key_file = %[1]q}
secret = {type = "env", name = "LINEAR_SECRET"}
linear = {type = "linear-oauth", client_id = "client-id", client_secret_credential = "secret", token_url = "%[2]s/oauth/token"}
late = {type = "env", name = "LATE_API_KEY"}
inbox = {type = "env", name = "INBOX"}
ping = {type = "env", name = "PING"}
mail = {type = "env", name = "MAIL_PASSWORD"}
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
[linear]
credential = "linear"
api_url = %[2]q
[late]
credential = "late"
api_url = %[5]q
accounts = {twitter = "A"}
[alerts]
command = ["notify"]
ping_credential = "ping"
webhook = {credential = "inbox"}
`

const emailConfig = `email = {host = "127.0.0.1", port = %d, tls = "none", from = %q, to = ["ada@example.com"], credential = "mail"}
`

// sandbox is the documented recipe, for the iterations that ask for it. In the
// others the model can commit, and leave processes and locks behind.
const sandbox = `dir=$1; shift
[ -e %[1]s/sandboxed ] || exec "$@"
exec bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL \
  --tmpfs /tmp --setenv TMPDIR /tmp --tmpfs /run --tmpfs ~ \
  --ro-bind %[2]s %[2]s --ro-bind %[4]s %[4]s --bind %[1]s %[1]s --bind %[3]s %[3]s \
  --bind "$dir" "$dir" --ro-bind-try "$dir/.git" "$dir/.git" -- "$@"`

// has says whether the soak can use something that a user's machine may lack.
func (w *world) has(what string, present bool) bool {
	if !present && os.Getenv("BOUCLE_TEST_ALL") != "" {
		w.t.Fatalf("this needs %s", what)
	} else if !present {
		w.t.Logf("going without %s", what)
	}
	return present
}

// makeDisk mounts one small enough to fill, but only in a user namespace, whose
// mounts end with it.
func (w *world) makeDisk() {
	size := fmt.Sprintf("size=%dm", 100+*iterations/3)
	w.small = w.has("a mount namespace in which to make a disk to fill",
		strings.Fields(testenv.Read(w.t, "/proc/self/uid_map"))[2] == "1" && exec.Command("mount", "-t", "tmpfs", "-o", size, "soak", w.disk).Run() == nil)
	if w.small {
		w.t.Cleanup(func() { testenv.Must(w.t, exec.Command("umount", "-l", w.disk).Run()) })
	}
}

// makePrograms returns a folder with those that the agent starts.
func (w *world) makePrograms() string {
	bin, model := testenv.Dir(w.t), testenv.Build(w.t, "internal/testkit/soak/model")
	for _, name := range Programs {
		testenv.Must(w.t, os.Symlink(model, bin+"/"+name))
	}
	testenv.Script(w.t, bin, "notify", `echo "$BOUCLE_ALERT_SUBJECT" >> `+w.outside+"/alerts")
	testenv.Script(w.t, bin, "crontab", fmt.Sprintf(`[ $1 = -l ] && exec cat %s; cat > %[1]s`, w.outside+"/crontab"))
	testenv.Script(w.t, bin, "sandbox", fmt.Sprintf(sandbox, w.outside, model, w.disk+"/site", bin))
	w.bubblewrap = w.has("bubblewrap", exec.Command("bwrap", "--ro-bind", "/", "/", "--proc", "/proc", "--unshare-pid", "true").Run() == nil)
	return bin
}

func (w *world) makeAgent() {
	t := w.t
	settings := fmt.Sprintf(config, w.hub.KeyFile, w.linear.URL, w.hub.Repo("mind"), w.hub.Repo("site"), w.late.URL)
	if _, err := exec.LookPath("mailpit"); w.has("mailpit", err == nil) {
		w.mail = testenv.StartMailpit(t)
		settings += fmt.Sprintf(emailConfig, w.mail.Port, testenv.MailUser)
	}
	testenv.Write(t, w.disk, "site/index.html", "", "home/.keep", "", "tmp/.keep", "")
	testenv.Write(t, w.dir, "boucle.toml", settings, "mcp-config.json", `{"mcpServers": {"own": {"command": "true"}}}`,
		"goals/goal.md", "Take notes.", "work/.keep", "", "context.d/weather", "echo Fog.", "hooks/post-commit", "true", "plugins/tide", "echo High.")
	for dir, name := range map[string]string{w.dir: "mind", w.disk + "/site": "site"} {
		for _, args := range [][]string{{"init"}, {"add", "-A"}, {"commit", "-m", "Start"}, {"push", w.hub.Dir(name), "main"}} {
			testenv.Git(t, dir, args...)
		}
	}
	testenv.Git(t, w.clone, "clone", w.hub.Dir("mind"), ".")
}

// schedule keeps the two commands that the agent gives cron. They get its
// secrets and its PATH from the file that this writes.
func (w *world) schedule(bin string) {
	testenv.Write(w.t, w.outside, "crontab", "")
	w.cronEnv = []string{"HOME=" + w.disk + "/home", "TMPDIR=" + w.disk + "/tmp", "GIT_CONFIG_NOSYSTEM=1"}
	w.env = append([]string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "SOAK_DIR=" + w.outside, "LINEAR_SECRET=" + standin.LinearClientSecret, "LATE_API_KEY=" + standin.LateKey,
		"INBOX=" + w.inbox.URL + "/alerts", "PING=" + w.pings.URL + "/ping", "MAIL_PASSWORD=" + testenv.MailPassword,
	}, w.cronEnv...)
	out, err := w.command("schedule", "--method", "cron", "--interval", "15m", "--copy-env").CombinedOutput()
	lines := regexp.MustCompile(`\* ('.*') >>`).FindAllStringSubmatch(testenv.Read(w.t, w.outside, "crontab"), -1)
	if err != nil || len(lines) != 2 {
		w.t.Fatalf("schedule: %v, %d jobs: %s", err, len(lines), out)
	}
	w.job, w.watchdog = lines[0][1], lines[1][1]
	w.pings.Take()
}
