package soak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The files in world.outside, beside those of the model.
const (
	alertsFile    = "alerts"    // a line for each alert that the alert command was given
	crontabFile   = "crontab"   // the table of the stand-in for crontab
	sandboxedFile = "sandboxed" // exists while the sandbox is to be used
)

// config is the agent's boucle.toml. makeAgent fills in each <name>.
const config = `
[llm]
fallback = ["gpt-5", "gemini-2.5-pro"]
pass_env = ["SOAK_DIR"]
wrapper = ["sandbox", "{dir}", "{agent}", "{git}"]

[git]
max_file_mb = 1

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
github = {type = "github-app", app_id = 7, private_key_file = "<key file>"}
secret = {type = "env", name = "LINEAR_SECRET"}
late = {type = "env", name = "LATE_API_KEY"}
inbox = {type = "env", name = "INBOX"}
ping = {type = "env", name = "PING"}
telegram = {type = "env", name = "TELEGRAM_TOKEN"}
mail = {type = "env", name = "MAIL_PASSWORD"}

[credentials.linear]
type = "linear-oauth"
client_id = "client-id"
client_secret_credential = "secret"
token_url = "<linear>/oauth/token"

[[repos]]
url = "<mind>"
credential = "github"
verify = ["! test -e <broken file>"]

[[repos]]
url = "<site>"
path = "../site"
edit = true
credential = "github"
strategy = "pull-request"

[tasks]
max_iterations = 4

[[repos]]
url = "<app>"
credential = "github"
strategy = "per-task"
setup = ["touch ready.local"]
verify = ["test -e ready.local && touch litter", "! test -e <broken file>"]

[linear]
tasks = false
credential = "linear"
api_url = "<linear>"

[late]
credential = "late"
api_url = "<late>"
accounts = {twitter = "A"}

[alerts]
command = ["notify"]
ping_credential = "ping"
webhook = {credential = "inbox"}
`

// emailConfig is added to config where mailpit is installed.
const emailConfig = `
[alerts.email]
host = "127.0.0.1"
port = <port>
tls = "none"
from = "<from>"
to = ["ada@example.com"]
credential = "mail"
`

// sandboxScript is the documented recipe, for the iterations that ask for it. In
// the others the model can commit, and leave processes and locks behind.
const sandboxScript = `dir=$1 agent=$2 git=$3; shift 3
[ -e <sandboxed file> ] || exec "$@"
exec bwrap --ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL \
  --tmpfs /tmp --setenv TMPDIR /tmp --tmpfs /run --tmpfs ~ \
  --ro-bind <model> <model> --ro-bind <bin> <bin> --bind <outside> <outside> --bind <site> <site> \
  --bind "$agent" "$agent" --ro-bind-try "$agent/.git" "$agent/.git" \
  --bind "$dir" "$dir" --ro-bind-try "$dir/.git" "$dir/.git" --ro-bind-try "$git" "$git" -- "$@"`

// goWithout says that this machine lacks something that the soak would use. That
// ends the test where BOUCLE_TEST_ALL says that everything has been installed.
func (w *world) goWithout(what string) {
	w.t.Helper()
	if os.Getenv("BOUCLE_TEST_ALL") != "" {
		w.t.Fatalf("this needs %s", what)
	}
	w.t.Logf("going without %s", what)
}

// mountSmallDisk mounts a disk that is small enough to fill, but only in a user
// namespace, whose mounts end with it.
func (w *world) mountSmallDisk() {
	const what = "a mount namespace in which to make a disk to fill"
	if !w.inUserNamespace() {
		w.goWithout(what)
		return
	}
	megabytes := 100 + w.iterations/3 // the repositories and the logs grow
	mount := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", megabytes), "soak", w.disk)
	if err := mount.Run(); err != nil {
		w.goWithout(what)
		return
	}
	w.smallDisk = true
	w.t.Cleanup(func() { testenv.Must(w.t, exec.Command("umount", "-l", w.disk).Run()) })
}

// inUserNamespace reports whether the test runs under "unshare --map-root-user",
// which maps exactly one user.
func (w *world) inUserNamespace() bool {
	const uidMap = "/proc/self/uid_map"
	if !testenv.Exists(w.t, uidMap) {
		return false // the kernel has no user namespaces
	}
	usersMapped := strings.Fields(testenv.Read(w.t, uidMap))[2]
	return usersMapped == "1"
}

// makePrograms returns a folder with the programs that the agent starts.
func (w *world) makePrograms() string {
	bin := testenv.Dir(w.t)
	model := testenv.Build(w.t, "internal/testkit/soak/model")
	for _, name := range Programs {
		testenv.Must(w.t, os.Symlink(model, filepath.Join(bin, name)))
	}

	alerts := filepath.Join(w.outside, alertsFile)
	testenv.Script(w.t, bin, "notify", `echo "$BOUCLE_ALERT_SUBJECT" >> `+alerts)
	table := filepath.Join(w.outside, crontabFile)
	testenv.Script(w.t, bin, "crontab", fmt.Sprintf(`[ $1 = -l ] && exec cat %s; cat > %s`, table, table))
	sandbox := strings.NewReplacer(
		"<sandboxed file>", filepath.Join(w.outside, sandboxedFile),
		"<model>", model,
		"<bin>", bin,
		"<outside>", w.outside,
		"<site>", w.siteDir,
	).Replace(sandboxScript)
	testenv.Script(w.t, bin, "sandbox", sandbox)

	trial := exec.Command("bwrap", "--ro-bind", "/", "/", "--proc", "/proc", "--unshare-pid", "true")
	w.hasBubblewrap = trial.Run() == nil
	if !w.hasBubblewrap {
		w.goWithout("bubblewrap")
	}
	return bin
}

// makeAgent makes the agent folder and the other repositories, and pushes them.
func (w *world) makeAgent() {
	settings := strings.NewReplacer(
		"<key file>", w.github.KeyFile,
		"<mind>", w.github.Repo(mindRepo),
		"<site>", w.github.Repo(siteRepo),
		"<app>", w.github.Repo(appRepo),
		"<linear>", w.linear.URL,
		"<late>", w.late.URL,
		"<broken file>", BrokenFile,
	).Replace(config)
	settings += w.telegram.Config()
	settings += w.startMail()

	testenv.Write(w.t, w.disk,
		"home/.keep", "",
		"tmp/.keep", "")
	testenv.Write(w.t, w.siteDir, "index.html", "")
	testenv.Write(w.t, w.agentDir,
		"boucle.toml", settings,
		"mcp-config.json", `{"mcpServers": {"own": {"command": "true"}}}`,
		"goals/goal.md", "Take notes.",
		"memory/HOT.md", "Fine.\n",
		"work/.keep", "",
		"context.d/weather", "echo Fog.",
		"hooks/post-commit", "true",
		"plugins/tide", "echo High.")
	w.publish(w.agentDir, mindRepo)
	w.publish(w.siteDir, siteRepo)
	w.publish(testenv.Dir(w.t, ".gitignore", "*.local\n"), appRepo)
	testenv.Git(w.t, w.person.clone, "clone", w.github.Dir(mindRepo), ".")
}

// startMail starts a mail server and returns the settings for it, or "" without mailpit.
func (w *world) startMail() string {
	if _, err := exec.LookPath("mailpit"); err != nil {
		w.goWithout("mailpit")
		return ""
	}
	w.mail = testenv.StartMailpit(w.t)
	return strings.NewReplacer(
		"<port>", strconv.Itoa(w.mail.Port),
		"<from>", testenv.MailUser,
	).Replace(emailConfig)
}

// publish makes dir a repository, and pushes it to the one of that name on GitHub.
func (w *world) publish(dir, repo string) {
	testenv.Git(w.t, dir, "init")
	testenv.Git(w.t, dir, "add", "-A")
	testenv.Git(w.t, dir, "commit", "-m", "Start")
	testenv.Git(w.t, dir, "push", w.github.Dir(repo), "main")
}

// cronLine finds the command in a line of cron's table, between the times and the redirection.
var cronLine = regexp.MustCompile(`\* ('.*') >>`)

// schedule runs "boucle schedule" with the programs in bin, and keeps the two
// commands that it gives the stand-in for cron. They get the person's secrets
// and PATH only from the file that it writes.
func (w *world) schedule(bin string) {
	w.cronEnv = []string{
		"HOME=" + w.home,
		"TMPDIR=" + w.disk + "/tmp",
		"GIT_CONFIG_NOSYSTEM=1",
	}
	w.personEnv = append([]string{
		"PATH=" + bin + ":" + os.Getenv("PATH"),
		DirVar + "=" + w.outside,
		"LINEAR_SECRET=" + standin.LinearClientSecret,
		"LATE_API_KEY=" + standin.LateKey,
		"TELEGRAM_TOKEN=" + standin.TelegramToken,
		"INBOX=" + w.webhook.URL + "/alerts",
		"PING=" + w.pings.URL + "/ping",
		"MAIL_PASSWORD=" + testenv.MailPassword,
	}, w.cronEnv...)

	out, err := w.personCommand("schedule", "--method", "cron", "--interval", "15m", "--copy-env").CombinedOutput()
	if err != nil {
		w.t.Fatalf("schedule: %v: %s", err, out)
	}
	table := testenv.Read(w.t, w.outside, crontabFile)
	lines := cronLine.FindAllStringSubmatch(table, -1)
	if len(lines) != 2 {
		w.t.Fatalf("cron's table has %d jobs, want 2:\n%s", len(lines), table)
	}
	w.job = lines[0][1]
	w.watchdog = lines[1][1]
	w.pings.Take() // those of the setup belong to no run
}
