package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// waitOnWorkerA is a model that notes its worker in ran.txt. On worker "a" it
// writes its process id to $SHARED/started, and waits for $SHARED/go.
const waitOnWorkerA = `
echo $WORKER >> ran.txt
if [ $WORKER = a ]; then
	echo $$ > $SHARED/started
	until [ -e $SHARED/go ]; do sleep 0.05; done
fi
echo done`

const postID = "7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"

// queuePostOnce is part of a model. It queues a post, which needs approval.
const queuePostOnce = `
if [ ! -e actions ]; then
	mkdir actions
	echo '{"kind":"post","args":{"to":["x"],"text":"News."}}' > actions/` + postID + `.json
fi
`

// lateConfig lets an agent queue posts to that server.
func lateConfig(late *standin.Late) string {
	return `
[credentials.late]
type = 'env'
name = 'LATE_API_KEY'
[late]
credential = 'late'
accounts = {twitter = 'A'}
api_url = '` + late.URL + `'
`
}

// alertsConfig collects an agent's alerts in $SHARED/alerts.
const alertsConfig = `
[alerts]
command = ['sh', '-c', 'cat >> $SHARED/alerts']
`

// iterationsOfA counts the iterations of worker "a" that a revision of the remote has.
func iterationsOfA(t *testing.T, remote, revision string) int {
	t.Helper()
	return strings.Count(testenv.Git(t, remote, "show", revision+":ran.txt"), "a")
}

func TestStateFollowsTheAgent(t *testing.T) {
	c := newCluster(t)
	const noteCall = "echo $WORKER >> $SHARED/$BOUCLE_AGENT.calls\n"
	// The pause lets worker "a" stop before the third failure, which brings the alert.
	const failSlowly = "[ $(wc -l < $SHARED/failing.calls) = 2 ] && sleep 2; false"
	c.add("limited", noteCall+"echo 'usage limit reached'; false", "")
	c.add("thrifty", noteCall+"echo done", "[budget]\ndaily_tokens = 1")
	c.add("failing", noteCall+failSlowly, alertsConfig)

	a := c.worker("a", 3)
	c.await("limited", "a first run", endedOn(a))
	c.await("thrifty", "a first run", endedOn(a))
	c.awaitFile("failing.calls")
	c.drain(a)

	// The second worker knows of the usage limit and the spend, and so calls no model.
	b := c.worker("b", 3)
	skipReasons := map[string]boucle.Reason{
		"limited": boucle.ReasonQuota,
		"thrifty": boucle.ReasonBudget,
	}
	for name, reason := range skipReasons {
		last := c.await(name, "the second worker", endedOn(b)).Last
		testenv.Equal(t, "reason", last.Reason, reason)
		testenv.Equal(t, "calls", testenv.Read(t, c.dir, name+".calls"), "a\n")
	}

	// It counts the failures on from where the first one stopped.
	c.await("failing", "the second worker", endedOn(b))
	c.awaitFile("alerts")
	c.drain(b)
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, c.dir, "alerts"), "[boucle] failing"), 1)
	calls := strings.Count(testenv.Read(t, c.dir, "failing.calls"), "\n")
	failures := testenv.Read(t, c.cloneOn("b", "failing").dir, layout.FailuresFile)
	testenv.Contains(t, failures, fmt.Sprintf(`"consecutive_failures": %d,`, calls))

	c.fleet("pause", "limited")
	testenv.Equal(t, "paused", c.describe("limited").Paused, true)
	c.fleet("resume", "limited")
	c.fleet("remove", "failing")
	wantList := regexp.MustCompile(`DETAIL\nlimited +false .*\nthrifty .*skipped budget.*\n$`)
	testenv.Eventually(t, "the list", func() bool {
		// The server lists a removed schedule for a moment, and the command fails until then.
		out, err := c.try("list")
		return err == nil && wantList.MatchString(out)
	})

	out, err := c.try("add", "leaky", "https://ghs_token@example.com/a.git")
	testenv.Fails(t, err, "exit status 1")
	testenv.Contains(t, out, "holds a login")
}

func TestADeadWorkersAgentGoesOnElsewhere(t *testing.T) {
	c := newCluster(t)
	remote := c.add("scout", waitOnWorkerA, alertsConfig+"after_failures = 1")
	a := c.worker("a", 1)
	c.awaitFile("started")
	testenv.Must(t, a.Process.Kill())

	b := c.worker("b", 1)
	c.await("scout", "the second worker", endedOn(b))
	c.drain(b)
	testenv.Contains(t, testenv.Read(t, c.dir, "alerts"),
		"failing (interrupted)", "what it had not pushed is lost", "recovered")
	testenv.Equal(t, "the dead worker's iterations", iterationsOfA(t, remote, "main"), 0)

	// The first worker comes back, and is told to stop during an iteration. It
	// keeps its heartbeat up, so that iteration is pushed however long it takes.
	testenv.Write(t, c.dir, "started", "")
	a = c.worker("a", 1)
	c.awaitFile("started")
	testenv.Must(t, a.Process.Signal(syscall.SIGTERM))
	time.Sleep(deadAfter + time.Second)
	testenv.Write(t, c.dir, "go", "")
	testenv.Must(t, a.Wait())
	testenv.Equal(t, "its iterations", iterationsOfA(t, remote, "main"), 1)

	c.fleet("pause", "scout")
	c.worker("b", 1) // the tick needs a worker to end it
	last := c.await("scout", "its result", endedOn(a)).Last
	testenv.Equal(t, "outcome", last.Outcome, boucle.OutcomeOK)
}

func TestAFrozenWorkerLandsNothingAndRepeatsNothing(t *testing.T) {
	c := newCluster(t)
	late := standin.NewLate(t)
	remote := c.add("scout", queuePostOnce+waitOnWorkerA, lateConfig(late))

	first := c.worker("first", 1)
	c.await("scout", "a waiting post", func(r row) bool { return len(r.Waiting) == 1 })
	c.drain(first)
	testenv.Contains(t, c.fleet("list", "scout"), postID, "News.")
	c.fleet("approve", "scout", postID)

	// Worker "a" freezes in an iteration that is about to send the post.
	a := c.worker("a", 1)
	awaitApprovedIteration(t, c, c.cloneOn("a", "scout"))
	beforeFreeze := iterationsOfA(t, remote, "main")
	testenv.Must(t, a.Process.Signal(syscall.SIGSTOP))

	// Worker "b" takes over, and sends it.
	b := c.worker("b", 1)
	c.await("scout", "the post to go out", func(r row) bool {
		return endedOn(b)(r) && len(late.Posts()) == 1
	})
	c.fleet("pause", "scout")
	c.drain(b)
	tip := testenv.Git(t, remote, "rev-parse", "main")

	// Worker "a" thaws.
	testenv.Write(t, c.dir, "go", "")
	testenv.Must(t, a.Process.Signal(syscall.SIGTERM)) // so that it takes no new work
	testenv.Must(t, a.Process.Signal(syscall.SIGCONT))
	testenv.Must(t, a.Wait())
	testenv.Contains(t, testenv.Read(t, c.dir, "a.log"), "iteration failed")
	testenv.Equal(t, "its iterations, up to the freeze", iterationsOfA(t, remote, tip), beforeFreeze)
	testenv.Lacks(t, testenv.Git(t, remote, "rev-list", "main"), staleCommit(t, c.cloneOn("a", "scout")))
	testenv.Equal(t, "requests to Late", late.Requests(), 1)

	history := payloadsInHistory(t, c, "scout")
	testenv.Contains(t, history, layout.LedgerKey)
	testenv.Lacks(t, history, standin.LateKey)
}

// awaitApprovedIteration waits until waitOnWorkerA is waiting in an iteration
// that has the approval. It ends the model of any tick from before that.
func awaitApprovedIteration(t *testing.T, c *cluster, onA clone) {
	t.Helper()
	for {
		c.awaitFile("started")
		ledger := testenv.Read(t, onA.stateDir(), layout.LedgerKey+".json")
		if strings.Contains(ledger, `"approved"`) {
			return
		}
		model, err := strconv.Atoi(strings.TrimSpace(testenv.Read(t, c.dir, "started")))
		testenv.Must(t, err)
		testenv.Write(t, c.dir, "started", "")
		testenv.Must(t, syscall.Kill(model, syscall.SIGKILL))
	}
}

// staleCommit returns the commit of the iteration that was stopped, or whose push was refused.
func staleCommit(t *testing.T, c clone) string {
	t.Helper()
	days, err := filepath.Glob(c.dir + "/logs/records/*")
	testenv.Must(t, err)
	if len(days) == 0 {
		t.Fatal("the clone has no records")
	}
	records := testenv.Read(t, days[len(days)-1])
	match := regexp.MustCompile(`"reason":"(?:interrupted|push)".*?"commit":"(\w+)"`).FindStringSubmatch(records)
	if match == nil {
		t.Fatalf("no iteration with a commit was stopped or refused:\n%s", records)
	}
	return match[1]
}

// payloadsInHistory returns, decoded, all the data that Temporal keeps of an agent's ticks.
func payloadsInHistory(t *testing.T, c *cluster, name string) string {
	t.Helper()
	temporal := func(args ...string) string {
		out, err := exec.Command("temporal", append(args, "--address", c.address, "-o", "json")...).Output()
		testenv.Must(t, err)
		return string(out)
	}
	tickID := regexp.MustCompile(`"workflowId": "(` + schedulePrefix + name + `-.*?)"`)
	payload := regexp.MustCompile(`"data": "(.*?)"`)

	var history strings.Builder
	for _, tick := range tickID.FindAllStringSubmatch(temporal("workflow", "list"), -1) {
		events := temporal("workflow", "show", "-w", tick[1])
		for _, encoded := range payload.FindAllStringSubmatch(events, -1) {
			data, err := base64.StdEncoding.DecodeString(encoded[1])
			testenv.Must(t, err)
			history.Write(data)
		}
	}
	return history.String()
}

func TestTroubleThatNeedsNoDeadWorker(t *testing.T) {
	c := newCluster(t)
	inbox := standin.NewInbox(t)
	c.env = append(c.env, alertURLVar+"="+inbox.URL)
	c.fleet("add", "nowhere", c.dir+"/typo.git", "-every", "1s")

	// The check passes only if the second iteration builds on the first one's unpushed work.
	const check = "[[repos]]\nverify = ['test $(wc -l < ran.txt) -ge 2']"
	late := standin.NewLate(t)
	remote := c.add("scout", "echo . >> ran.txt"+queuePostOnce+"echo done", check+lateConfig(late))
	c.worker("a", 2)
	c.await("scout", "work that failed its check to be fixed", func(r row) bool {
		return r.Last.Outcome == boucle.OutcomeOK && len(r.Waiting) == 1
	})

	c.fleet("reject", "scout", postID)
	c.await("scout", "the rejection", func(r row) bool { return len(r.Waiting) == 0 })
	testenv.Contains(t, testenv.Git(t, remote, "show", "main:actions/done/"+postID+".json"), "rejected")
	testenv.Equal(t, "requests to Late", late.Requests(), 0)

	testenv.Eventually(t, "an alert", func() bool {
		return strings.Contains(fmt.Sprint(inbox.Take()), `"agent":"nowhere","subject":"failing (fetch)"`)
	})
}

func TestAnAgentGoesOnAfterAHoldAndAfterARefusedCommit(t *testing.T) {
	c := newCluster(t)
	const model = `
echo . >> $SHARED/calls
git config user.name Model; git config user.email model@example.com
case $(wc -l < $SHARED/calls) in
1) git switch -qc side; touch draft; git add draft; env -u GIT_COMMITTER_EMAIL git commit -qm Draft
   git switch -q main ;;
2) git merge -q side ;;
3) printf '<<<<<<< a\n=======\n>>>>>>> b\n' > conflict; git add conflict; git commit -qm Conflict ;;
*) echo . >> ran.txt ;;
esac
echo done`
	remote := c.add("scout", model, "")
	c.worker("a", 1)
	c.await("scout", "a hold that lasts", func(r row) bool {
		return strings.Contains(r.Last.Detail, "hold lift") && r.Last.Model == ""
	})
	c.fleet("lift", "scout")
	c.await("scout", "work to be pushed", func(r row) bool { return r.Last.Outcome == boucle.OutcomeOK })
	files := testenv.Git(t, remote, "ls-tree", "--name-only", "main")
	testenv.Equal(t, "files", files, "boucle.toml\nmodel.sh\nran.txt")
}

// cancelTick cancels the agent's running tick, as a person does from a terminal.
func (c *cluster) cancelTick() {
	c.t.Helper()
	temporal := func(args ...string) string {
		cmd := exec.Command(testenv.Program(c.t, "temporal"), args...)
		cmd.Env = append(slices.Clone(c.env), "HOME="+c.dir)
		out, err := cmd.Output()
		testenv.Must(c.t, err)
		return string(out)
	}
	var running []struct{ Execution struct{ WorkflowID string } }
	testenv.Eventually(c.t, "a running tick", func() bool {
		list := temporal("workflow", "list", "--query", `ExecutionStatus="Running"`, "--output", "json")
		testenv.Must(c.t, json.Unmarshal([]byte(list), &running))
		return len(running) > 0
	})
	temporal("workflow", "cancel", "--workflow-id", running[0].Execution.WorkflowID)
}

func TestACancelledTickEndsItsIterationAndTheAgentGoesOn(t *testing.T) {
	c := newCluster(t)
	const hangOnce = `
if [ ! -e $SHARED/started ]; then echo $$ > $SHARED/started; sleep 600; fi
echo x >> ran.txt; echo done`
	c.add("scout", hangOnce, alertsConfig+"after_failures = 1")
	worker := c.worker("a", 1)
	c.awaitFile("started")

	c.cancelTick()
	c.await("scout", "a later run", func(r row) bool {
		return r.Last.Outcome == boucle.OutcomeOK && endedOn(worker)(r)
	})
	testenv.Equal(t, "the cancelled model is alive", testenv.Alive(t, c.dir+"/started"), false)
	c.drain(worker)
	testenv.Contains(t, testenv.Read(t, c.dir, "alerts"),
		"failing (interrupted)", "stopped before it had finished", "recovered")
	testenv.Lacks(t, strings.ToLower(testenv.Read(t, c.dir, "a.log")), "panic")
}

func TestATickThatIsCancelledBeforeAnyWorkerHasIt(t *testing.T) {
	c := newCluster(t)
	c.add("scout", "echo x >> ran.txt; echo done", alertsConfig+"after_failures = 1")
	c.cancelTick()

	worker := c.worker("a", 1)
	c.await("scout", "a later run", func(r row) bool {
		return r.Last.Outcome == boucle.OutcomeOK && endedOn(worker)(r)
	})
	c.drain(worker)
	testenv.Contains(t, testenv.Read(t, c.dir, "alerts"), "failing (interrupted)", "canceled", "recovered")
	testenv.Lacks(t, strings.ToLower(testenv.Read(t, c.dir, "a.log")), "panic")
}

func TestQuestionsAndMessagesFollowTheAgent(t *testing.T) {
	c := newCluster(t)
	const askOnce = "[ -e actions ] || { mkdir actions; echo 'Which lamp?' > actions/lamp.md; }\n"
	c.add("scout", askOnce+"cat >> $SHARED/prompts; date +%N > work; echo done", "")

	a := c.worker("a", 1)
	asked := c.await("scout", "its question", func(r row) bool { return len(r.Questions) == 1 }).Questions[0]
	c.drain(a)
	testenv.Contains(t, c.fleet("list", "scout"), asked.ID, "Which lamp?")
	c.fleet("answer", "scout", asked.ID, "The brass one.")
	c.fleet("tell", "scout", "Mind the stairs.")

	c.worker("b", 1)
	testenv.Eventually(t, "an iteration after the one that was told", func() bool {
		_, after, found := strings.Cut(testenv.Read(t, c.dir, "prompts"), "Mind the stairs.")
		return found && strings.Count(after, "Which lamp?") >= 3 // the note is once in each prompt
	})
	prompts := testenv.Read(t, c.dir, "prompts")
	testenv.Equal(t, "times answered", strings.Count(prompts, "The brass one."), 1)
	testenv.Equal(t, "times told", strings.Count(prompts, "Mind the stairs."), 1)
	testenv.Equal(t, "open questions", len(c.describe("scout").Questions), 0)
}

func TestATaskCarriesOnFromItsPushedBranch(t *testing.T) {
	c := newCluster(t)
	app := filepath.Join(c.dir, "app.git")
	testenv.Git(t, testenv.Repo(t, "ran.txt", ""), "clone", "--bare", "--template=", ".", app)
	// Worker "a" pushes once, and then has work that fails the check. It waits in its third call.
	const model = `
echo $WORKER >> ran.txt
case $WORKER$(wc -l < ran.txt | tr -d ' ') in
	a3) echo $$ > $SHARED/started; until [ -e $SHARED/go ]; do sleep 0.05; done;;
	b*) cat > $SHARED/prompt; echo 'Which?' > $BOUCLE_ROOT/actions/which.md;;
esac
echo done`
	config := fmt.Sprintf("[[repos]]\nurl = %q\nstrategy = 'per-task'\nverify = ['[ $(grep -c a ran.txt) = 1 ]']", app)
	c.makeRemote("scout", model, config, "tasks/count.md", "Count.", "actions/README.md", "")
	c.fleet("add", "scout", c.remote("scout"), "-every", "1s", "-dead-after", deadAfter.String())

	a := c.worker("a", 1)
	c.awaitFile("started")
	testenv.Must(t, a.Process.Signal(syscall.SIGTERM)) // so that it takes no new work
	time.Sleep(time.Second)
	testenv.Write(t, c.dir, "go", "")
	testenv.Must(t, a.Wait())

	c.worker("b", 1)
	c.await("scout", "the second worker's question", func(r row) bool { return len(r.Questions) == 1 })
	testenv.Equal(t, "who has worked", testenv.Git(t, app, "show", "boucle/scout-count:ran.txt"), "a\nb")
	testenv.Contains(t, testenv.Read(t, c.dir, "prompt"), "its iteration 4", "had not been pushed")
}
