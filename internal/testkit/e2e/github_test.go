package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/tasks"
)

var (
	gitHubIterations = flag.Int("github.iterations", 20, "how many iterations the test of random kills has")
	gitHubSeed       = flag.Uint64("github.seed", 1, "what the people and the kills in that test follow from")
)

// reviewedModel writes the ref of each comment that it has read into the task's file, which is its fix. It
// replies to the comments whose id is even, and leaves the others to the loop. It asks once for an issue that says so.
const reviewedModel = `
cat > ~/prompt
task=$(sed -n 's/^# Task \(gh-[0-9]*\).*/\1/p' ~/prompt)
if grep -q 'Ask first' ~/prompt && ! grep -q 'Go ahead' ~/prompt; then
	boucle ask "May I begin $task?"
	exit
fi
echo "$BOUCLE_ITERATION" >> "$task.txt"
for ref in $(sed -n "s/^# Your operator's comment //p" ~/prompt); do
	echo "$ref" >> "$task.txt"
	case $ref in "${task#gh-}#"*) ;; *[02468]) boucle github reply "$ref" "Fixed." ;; esac
done
boucle tasks done "It is done."`

// A project is an agent on GitHub, and the people who work with it there.
type project struct {
	*agent
	hub  *standin.GitHub
	dice *rand.Rand
	// issues are those that were labelled, and comments are the operator's on pull requests.
	issues   []int
	comments []*standin.Comment
	answered map[int]bool

	// mu guards the process of the run, and how many more of its writes GitHub is to get before that is killed.
	mu         sync.Mutex
	process    *os.Process
	writesLeft int
	kills      int
}

func TestEachIssueGetsOnePullRequestAndEachCommentOneAnswer(t *testing.T) {
	t.Parallel()
	hub := standin.NewGitHub(t)
	url := hub.Repo("app")
	testenv.Git(t, testenv.Repo(t, "README.md", "An app.\n"), "push", "-q", hub.Dir("app"), "main")
	const config = `
[agent]
name = 'keeper'
[tasks]
max_iterations = 1000
[github]
operators = ['ada']
[[repos]]
url = %q
strategy = 'per-task'
credential = 'github'
[credentials.github]
type = 'github-app'
app_id = %d
private_key_file = %q`
	p := &project{
		agent:    scripted(t, reviewedModel, fmt.Sprintf(config, url, standin.AppID, hub.KeyFile)),
		hub:      hub,
		dice:     rand.New(rand.NewPCG(*gitHubSeed, 0)),
		answered: map[int]bool{},
	}
	p.withoutGoals()
	hub.Do(func() { hub.PageSize = 20 })
	hub.Inject(p.beforeRequest)

	p.label()
	usual := p.runFor(time.Hour, 0)
	for range *gitHubIterations {
		p.act()
		switch p.dice.IntN(3) {
		case 0:
			usual = p.runFor(time.Hour, 0)
		case 1:
			p.runFor(time.Duration(p.dice.Float64()*float64(usual)), 0)
		case 2:
			p.runFor(time.Hour, 1+p.dice.IntN(2))
		}
	}
	p.finish()
	p.check()
	t.Logf("%d iterations, %d killed, %d issues, %d comments",
		*gitHubIterations, p.kills, len(p.issues), len(p.comments))
}

// runFor runs an iteration, and returns how long that took. It is killed after the time or, unless writes
// is zero, when GitHub has taken that many and has yet to answer the last.
func (p *project) runFor(limit time.Duration, writes int) time.Duration {
	run := p.command("run")
	start := time.Now()
	p.mu.Lock()
	p.background(run)
	p.process = run.Process
	p.writesLeft = writes
	p.mu.Unlock()
	timer := time.AfterFunc(limit, func() { _ = run.Process.Kill() }) // it may just have ended
	defer timer.Stop()
	if err := run.Wait(); err != nil && run.ProcessState.Exited() {
		p.t.Fatalf("a run has failed: %v: %+v", err, p.lastRecord())
	} else if err != nil {
		p.kills++
	}
	return time.Since(start)
}

var answeredRef = regexp.MustCompile(`answers:(\d+)(#\S+)`)

// beforeRequest checks that an answer comes after its fix, and kills the run if it is time.
func (p *project) beforeRequest(r *http.Request, body []byte) standin.Fault {
	if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/repos/") {
		return standin.None
	}
	if match := answeredRef.FindSubmatch(body); match != nil {
		number := string(match[1])
		i := slices.IndexFunc(p.hub.Pulls, func(pull *standin.Pull) bool { return fmt.Sprint(pull.Number) == number })
		ref := number + string(match[2])
		if exec.Command("git", "-C", p.hub.Dir("app"), "grep", "-qF", ref, p.hub.Pulls[i].Head).Run() != nil {
			p.t.Errorf("%s is answered before its fix has been pushed", ref)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writesLeft--
	if p.writesLeft != 0 {
		return standin.None
	}
	_ = p.process.Kill() // it is waiting for this request
	return standin.Lost
}

func (p *project) label() {
	body := "Do it."
	if len(p.issues)%4 == 1 {
		body = "Ask first."
	}
	issue := p.hub.OpenIssue("app", "ada", fmt.Sprint("Work ", len(p.issues)), body)
	p.hub.Label(issue, "ada", "boucle")
	p.issues = append(p.issues, issue)
}

func (p *project) openPulls() []standin.Pull {
	var open []standin.Pull
	p.hub.Do(func() {
		for _, pull := range p.hub.Pulls {
			if !pull.Closed {
				open = append(open, *pull)
			}
		}
	})
	return open
}

// act has the people do one thing at random, and answer any question.
func (p *project) act() {
	p.answerQuestions()
	open := p.openPulls()
	if len(open) == 0 || len(open) < 3 && p.dice.IntN(6) == 0 {
		p.label()
		return
	}
	pull := open[p.dice.IntN(len(open))]
	file := strings.TrimPrefix(pull.Head, "boucle/keeper-") + ".txt"
	switch p.dice.IntN(10) {
	case 0, 1:
		for range 1 + p.dice.IntN(3) {
			p.comments = append(p.comments, p.hub.CommentOnLines(pull.Number, "ada", file, 1, 1, "Change it."))
		}
	case 2:
		p.comments = append(p.comments, p.hub.Comment(pull.Number, "ada", "Change it all."))
	case 3:
		p.comments = append(p.comments, p.hub.Review(pull.Number, "ada", "CHANGES_REQUESTED", "Not yet."))
	case 4:
		p.followUp(pull)
	case 5:
		p.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure", Log: "##[error]No."})
	case 6:
		p.hub.CommentOnLines(pull.Number, "eve", file, 1, 1, "A stranger's.")
	default:
		p.mergeIfAnswered(pull)
	}
}

func (p *project) answerQuestions() {
	for _, issue := range p.issues {
		if !p.answered[issue] && len(p.hub.Posted(issue)) > 0 {
			p.hub.Comment(issue, "ada", "Go ahead.")
			p.answered[issue] = true
		}
	}
}

// followUp writes in a thread whose comments all have their answers.
func (p *project) followUp(pull standin.Pull) {
	if p.awaitsAnswer(pull) {
		return
	}
	for _, c := range p.comments {
		if c.Number == pull.Number && strings.Contains(c.Ref(), "discussion") {
			p.comments = append(p.comments, p.hub.Reply(c, "ada", "And again."))
			return
		}
	}
}

func (p *project) answersTo(c *standin.Comment) int {
	isOther := func(posted standin.Comment) bool { return !strings.Contains(posted.Body, "answers:"+c.Ref()+" ") }
	return len(slices.DeleteFunc(p.hub.Posted(c.Number), isOther))
}

func (p *project) awaitsAnswer(pull standin.Pull) bool {
	return slices.ContainsFunc(p.comments, func(c *standin.Comment) bool {
		return c.Number == pull.Number && p.answersTo(c) == 0
	})
}

func (p *project) mergeIfAnswered(pull standin.Pull) {
	ways := []string{"merge", "squash", "squash and delete", "rebase and delete"}
	if !p.awaitsAnswer(pull) {
		p.hub.Close(pull.Number, ways[p.dice.IntN(len(ways))])
	}
}

// finish lets the agent work undisturbed, until it is idle with nothing left to merge.
func (p *project) finish() {
	const patience = 30
	for range patience {
		p.answerQuestions()
		open := p.openPulls()
		for _, pull := range open {
			p.mergeIfAnswered(pull)
		}
		p.runFor(time.Hour, 0)
		if len(open) == 0 && outcome(p.lastRecord()) == "skipped idle" {
			return
		}
	}
	for _, c := range p.comments {
		testenv.Equal(p.t, "answers to "+c.Ref(), p.answersTo(c), 1)
	}
	p.t.Fatalf("the work does not end:\n%s%s%s", p.boucle("tasks", "list"), p.boucle("actions", "list"),
		testenv.Read(p.t, p.stateDir(), layout.GitHubKey+".json"))
}

func (p *project) check() {
	for i, issue := range p.issues {
		closing := fmt.Sprintf("Closes #%d\n", issue)
		isOther := func(pull *standin.Pull) bool { return !strings.HasPrefix(pull.Body, closing) }
		testenv.Equal(p.t, "pull requests for "+closing, len(slices.DeleteFunc(slices.Clone(p.hub.Pulls), isOther)), 1)
		testenv.Equal(p.t, "the task of "+closing, p.task(fmt.Sprint("gh-", issue)).State, tasks.Done)
		questions := 0
		if i%4 == 1 {
			questions = 1
		}
		testenv.Equal(p.t, "comments for "+closing, len(p.hub.Posted(issue)), questions)
	}
	answers := 0
	for _, pull := range p.hub.Pulls {
		answers += len(p.hub.Posted(pull.Number))
	}
	for _, c := range p.comments {
		testenv.Equal(p.t, "answers to "+c.Ref(), p.answersTo(c), 1)
	}
	testenv.Equal(p.t, "all that is posted on pull requests", answers, len(p.comments))
	testenv.Equal(p.t, "pull requests", len(p.hub.Pulls), len(p.issues))
	testenv.Equal(p.t, "the agent's uncommitted files", p.git("status", "--porcelain"), "")
}
