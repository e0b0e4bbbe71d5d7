package main

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func (c *cluster) add(name, model, config string) string {
	remote := c.remote(name, model, config)
	c.fleet("add", name, remote, "-every", "1s", "-dead-after", "3s")
	return remote
}

// held notes its worker in the agent, and on worker "a" waits to be let go.
const held = `echo $WORKER >> ran.txt
if [ $WORKER = a ]; then echo $$ > $SHARED/started; until [ -e $SHARED/go ]; do sleep 0.05; done; fi
echo done`

func TestStateFollowsTheAgent(t *testing.T) {
	c := newCluster(t)
	count := "echo $WORKER >> $SHARED/$BOUCLE_AGENT.calls; "
	c.add("limited", count+"echo 'usage limit reached'; false", "")
	c.add("thrifty", count+"echo done", "[budget]\ndaily_tokens = 1")
	c.add("failing", count+"[ $(wc -l < $SHARED/failing.calls) = 2 ] && sleep 2; false", "[alerts]\ncommand = ['sh', '-c', 'cat >> $SHARED/alerts']")
	a := c.worker("a", 3)
	c.await("limited", "a first run", on(a))
	c.await("thrifty", "a first run", on(a))
	c.awaitFile("failing.calls")
	drain(t, a)

	b := c.worker("b", 3)
	for name, reason := range map[string]boucle.Reason{"limited": boucle.ReasonQuota, "thrifty": boucle.ReasonBudget} {
		testenv.Equal(t, "reason", c.await(name, "the second worker", on(b)).Last.Reason, reason)
		testenv.Equal(t, "calls", testenv.Read(t, c.dir, name+".calls"), "a\n")
	}
	c.await("failing", "the second worker", on(b))
	c.awaitFile("alerts")
	drain(t, b)
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, c.dir, "alerts"), "[boucle] failing"), 1)
	testenv.Contains(t, testenv.Read(t, c.dir, "b", ".cache/boucle-fleet", filepath.Base(cloneDir("", Agent{Name: "failing", URL: c.dir + "/failing.git"})), ".boucle-failures.json"),
		fmt.Sprintf(`"consecutive_failures": %d,`, strings.Count(testenv.Read(t, c.dir, "failing.calls"), "\n")))

	c.fleet("pause", "limited")
	testenv.Equal(t, "paused", c.await("limited", "a row", func(row) bool { return true }).Paused, true)
	c.fleet("resume", "limited")
	c.fleet("remove", "failing")
	testenv.Eventually(t, "the list", func() bool {
		out, _ := c.try("list")
		return regexp.MustCompile(`DETAIL\nlimited +false .*\nthrifty .*skipped budget.*\n$`).MatchString(out)
	})
	out, _ := c.try("add", "leaky", "https://ghs_token@example.com/a.git")
	testenv.Contains(t, out, "holds a login")
}

func TestADeadWorkersAgentGoesOnElsewhere(t *testing.T) {
	c := newCluster(t)
	remote := c.add("scout", held, "[alerts]\nafter_failures = 1\ncommand = ['sh', '-c', 'cat >> $SHARED/alerts']")
	a := c.worker("a", 1)
	c.awaitFile("started")
	testenv.Must(t, a.Process.Kill())
	b := c.worker("b", 1)
	c.await("scout", "the second worker", on(b))
	drain(t, b)
	testenv.Contains(t, testenv.Read(t, c.dir, "alerts"), "failing (interrupted)", "what it had not pushed is lost", "recovered")
	testenv.Lacks(t, testenv.Git(t, remote, "show", "main:ran.txt"), "a")

	// Back on its feet, it drains: the iteration in progress is pushed.
	testenv.Write(t, c.dir, "started", "")
	a = c.worker("a", 1)
	c.awaitFile("started")
	testenv.Must(t, a.Process.Signal(syscall.SIGTERM))
	time.Sleep(4 * time.Second) // past its heartbeat's deadline
	testenv.Write(t, c.dir, "go", "")
	testenv.Must(t, a.Wait())
	testenv.Equal(t, "its iterations", strings.Count(testenv.Git(t, remote, "show", "main:ran.txt"), "a"), 1)
	c.fleet("pause", "scout")
	c.worker("b", 1) // to end the tick
	testenv.Equal(t, "outcome", c.await("scout", "its result", on(a)).Last.Outcome, boucle.OutcomeOK)
}

func TestAFrozenWorkerLandsNothingAndRepeatsNothing(t *testing.T) {
	c, late := newCluster(t), standin.NewLate(t)
	const id = "7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"
	remote := c.add("scout", `[ -e actions ] || { mkdir actions; echo '{"kind":"post","args":{"to":["x"],"text":"News."}}' > actions/`+id+".json; }\n"+held,
		"[credentials.late]\ntype = 'env'\nname = 'LATE_API_KEY'\n[late]\ncredential = 'late'\naccounts = {twitter = 'A'}\napi_url = '"+late.URL+"'")
	first := c.worker("first", 1)
	c.await("scout", "a waiting post", func(r row) bool { return len(r.Waiting) == 1 })
	drain(t, first)
	testenv.Contains(t, c.fleet("list", "scout"), id, "News.")
	c.fleet("approve", "scout", id)

	// Until the approval reaches a tick, let each one through.
	a := c.worker("a", 1)
	for state := ""; !strings.Contains(state, `"approved"`); {
		c.awaitFile("started")
		ledgers, _ := filepath.Glob(c.dir + "/a/.cache/boucle-fleet/*.state/outbox.ledger.json")
		if state = testenv.Read(t, ledgers[0]); !strings.Contains(state, `"approved"`) {
			pid, _ := strconv.Atoi(strings.TrimSpace(testenv.Read(t, c.dir, "started")))
			testenv.Write(t, c.dir, "started", "")
			testenv.Must(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	before := strings.Count(testenv.Git(t, remote, "show", "main:ran.txt"), "a")
	testenv.Must(t, a.Process.Signal(syscall.SIGSTOP))
	b := c.worker("b", 1)
	c.await("scout", "the post to go out", func(r row) bool { return on(b)(r) && len(late.Posts()) == 1 })
	c.fleet("pause", "scout")
	drain(t, b)
	tip := testenv.Git(t, remote, "rev-parse", "main")

	testenv.Write(t, c.dir, "go", "")
	testenv.Must(t, a.Process.Signal(syscall.SIGTERM)) // so that it takes no new work
	testenv.Must(t, a.Process.Signal(syscall.SIGCONT))
	testenv.Must(t, a.Wait())
	testenv.Contains(t, testenv.Read(t, c.dir, "a.log"), "iteration failed")
	testenv.Equal(t, "its iterations, up to the freeze", strings.Count(testenv.Git(t, remote, "show", tip+":ran.txt"), "a"), before)
	records, _ := filepath.Glob(c.dir + "/a/.cache/boucle-fleet/*/logs/records/*")
	stale := regexp.MustCompile(`"reason":"(?:interrupted|push)".*?"commit":"(\w+)"`).FindStringSubmatch(testenv.Read(t, records[len(records)-1]))
	testenv.Lacks(t, testenv.Git(t, remote, "rev-list", "main"), stale[1])
	testenv.Equal(t, "requests to Late", late.Requests(), 1)

	temporal := func(args ...string) string {
		out, err := exec.Command("temporal", append(args, "--address", c.address, "-o", "json")...).Output()
		testenv.Must(t, err)
		return string(out)
	}
	history := ""
	for _, m := range regexp.MustCompile(`"workflowId": "(boucle-scout-.*?)"`).FindAllStringSubmatch(temporal("workflow", "list"), -1) {
		for _, payload := range regexp.MustCompile(`"data": "(.*?)"`).FindAllStringSubmatch(temporal("workflow", "show", "-w", m[1]), -1) {
			data, _ := base64.StdEncoding.DecodeString(payload[1])
			history += string(data)
		}
	}
	testenv.Contains(t, history, "outbox.ledger")
	testenv.Lacks(t, history, standin.LateKey)
}

func TestTroubleThatNeedsNoDeadWorker(t *testing.T) {
	c, inbox := newCluster(t), standin.NewInbox(t)
	c.env = append(c.env, "FLEET_ALERT_URL="+inbox.URL)
	c.fleet("add", "nowhere", c.dir+"/typo.git", "-every", "1s")
	const id = "7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"
	remote := c.add("scout", `echo . >> ran.txt; [ -e actions ] || { mkdir actions; echo '{"kind":"post","args":{"to":["x"],"text":"News."}}' > actions/`+id+".json; }; echo done",
		"[[repos]]\nverify = ['test $(wc -l < ran.txt) -ge 2']\n[credentials.late]\ntype = 'env'\nname = 'LATE_API_KEY'\n[late]\ncredential = 'late'\naccounts = {twitter = 'A'}")
	c.worker("a", 2)
	c.await("scout", "work that failed its check to be mended", func(r row) bool { return r.Last.Outcome == boucle.OutcomeOK && len(r.Waiting) == 1 })
	c.fleet("reject", "scout", id)
	c.await("scout", "the rejection", func(r row) bool { return len(r.Waiting) == 0 })
	testenv.Contains(t, testenv.Git(t, remote, "show", "main:actions/done/"+id+".json"), "rejected")
	testenv.Eventually(t, "an alert", func() bool {
		return strings.Contains(fmt.Sprint(inbox.Take()), `"agent":"nowhere","subject":"failing (fetch)"`)
	})
}

func TestOnlyThePublicAPIIsUsed(t *testing.T) {
	testenv.Lacks(t, testenv.Go(t, ".", "list", "-f", "{{.Imports}}", "."), "/internal")
}
